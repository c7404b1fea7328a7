import { createSandbox } from "../sandbox/create.ts";
import { command } from "./command.ts";
import { openAndRun } from "./shared/run-session.ts";
import { readSessionFlags, SESSION_FLAGS } from "./shared/session-flags.ts";

export default command({
  description: "Start an agent on a copy of a repository",
  examples: [
    "patchlab create",
    'patchlab create . -p "Add unit tests for utils.ts" --timeout 10m',
    "patchlab create packages/api --exclude fixtures --model ollama/qwen3",
  ],
  args: {
    source: { type: "positional", default: ".", description: "A repository, or one folder of it" },
    ...SESSION_FLAGS,
    image: { type: "string", valueHint: "BASE", description: "The base image" },
    include: { type: "string", multiple: true, valueHint: "GLOB", description: "Copy only these files (repeatable)" },
    exclude: { type: "string", multiple: true, valueHint: "GLOB", description: "Leave these files out (repeatable)" },
    "include-secrets": { type: "boolean", description: "Also copy files such as .env and *.pem" },
    pack: { type: "string", multiple: true, valueHint: "NAME", description: "Give the sandbox an agent pack" },
    "allow-dirty-tree": { type: "boolean", description: "No effect: uncommitted changes always come along" },
    "allow-submodules": { type: "boolean", description: "No effect: submodules always come along" },
  },
  async run(args) {
    const { source, include, exclude, image: baseImage } = args;
    const filter = { include, exclude, includeSecrets: args["include-secrets"] };
    const wishes = await readSessionFlags(args);
    return openAndRun(wishes, (request) => createSandbox({ ...request, source, filter, baseImage, packs: args.pack }));
  },
});
