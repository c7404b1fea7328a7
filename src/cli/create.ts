import { createSandbox } from "../sandbox/create.ts";
import { command } from "./command.ts";
import { CREATE_FLAGS, readCreateFlags } from "./shared/create-flags.ts";
import { openAndRun } from "./shared/run-session.ts";
import { readSessionFlags, SESSION_FLAGS } from "./shared/session-flags.ts";

export default command({
  description: "Start an agent on a copy of a repository",
  examples: [
    "patchlab create",
    'patchlab create . -p "Add unit tests for utils.ts" --timeout 10m',
    "patchlab create packages/api --exclude fixtures --model ollama/qwen3",
  ],
  args: { ...SESSION_FLAGS, ...CREATE_FLAGS },
  async run(args) {
    const contents = readCreateFlags(args);
    return openAndRun(await readSessionFlags(args), (request) => createSandbox({ ...request, ...contents }));
  },
});
