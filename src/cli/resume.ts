import { findSandbox } from "../sandbox/find.ts";
import { resumeSandbox } from "../sandbox/resume.ts";
import { command } from "./command.ts";
import { openAndRun } from "./shared/run-session.ts";
import { SESSION_FLAGS } from "./shared/session-flags.ts";
import { SANDBOX_ID } from "./shared/values.ts";

export default command({
  description: "Continue a sandbox's conversation",
  examples: [
    "patchlab resume",
    'patchlab resume 3f2a -p "Fix the failing test" --verify "npm test"',
    "patchlab resume 3f2a -p < review.md",
  ],
  args: { id: SANDBOX_ID, ...SESSION_FLAGS },
  run: (args) =>
    openAndRun(args, async () => {
      const sandbox = await findSandbox(args.id);
      return { isNew: false, open: (request) => resumeSandbox(sandbox, request) };
    }),
});
