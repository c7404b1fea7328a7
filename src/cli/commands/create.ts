import { previewSandbox } from "../../sandbox/preview.ts";
import { ExitCode, UsageError } from "../../support/errors.ts";
import { appCommand, inGroup } from "../command.ts";
import { CREATE_FLAGS, readCreateFlags } from "../flags/create.ts";
import { SESSION_FLAGS } from "../flags/session.ts";
import { NAME_FLAG, parseName } from "../flags/values.ts";
import { print, printJson } from "../output/log.ts";
import { formatPreview } from "../output/preview.ts";
import { openAndRun } from "../session.ts";

const DRY_RUN_FLAGS = inGroup("Tool and environment", {
  "dry-run": { type: "boolean", description: "Say what the sandbox would hold and why, and make nothing" },
  json: { type: "boolean", description: "With --dry-run, print JSON" },
});

export default appCommand({
  description: "Start an agent on a copy of a repository",
  examples: [
    "patchlab create",
    "patchlab create --dry-run",
    'patchlab create . -p "Add unit tests for utils.ts" --timeout 10m',
    'patchlab create -p "Fix the parser" --verify "npm test" --escalate ollama/qwen3,premium --report run.json',
    "patchlab create packages/api --exclude fixtures --model ollama/qwen3",
  ],
  args: { ...inGroup("Task", { name: NAME_FLAG }), ...SESSION_FLAGS, ...CREATE_FLAGS, ...DRY_RUN_FLAGS },
  async run(args, app) {
    if (args["dry-run"]) {
      const plan = await previewSandbox(app, readCreateFlags(args));
      if (args.json) printJson(plan);
      else print(formatPreview(plan));
      return ExitCode.done;
    }
    if (args.json) throw new UsageError("--json needs --dry-run", "For a run's result as JSON, use --report");
    return openAndRun(app, args, async () => ({ options: { ...readCreateFlags(args), name: parseName(args.name) } }));
  },
});
