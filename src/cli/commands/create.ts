import { resolveSpec } from "../../sandbox/spec/resolve.ts";
import { appCommand } from "../command.ts";
import { CREATE_FLAGS, readCreateFlags } from "../flags/create.ts";
import { SESSION_FLAGS } from "../flags/session.ts";
import { openAndRun } from "../session.ts";

export default appCommand({
  description: "Start an agent on a copy of a repository",
  examples: [
    "patchlab create",
    'patchlab create . -p "Add unit tests for utils.ts" --timeout 10m',
    'patchlab create -p "Fix the parser" --verify "npm test" --escalate ollama/qwen3,premium --report run.json',
    "patchlab create packages/api --exclude fixtures --model ollama/qwen3",
  ],
  args: { ...SESSION_FLAGS, ...CREATE_FLAGS },
  run: (args, app) =>
    openAndRun(app, args, async () => ({ kind: "new", spec: await resolveSpec(app, readCreateFlags(args)) })),
});
