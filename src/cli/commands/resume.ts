import { findSandbox } from "../../sandbox/find.ts";
import { appCommand, inGroup } from "../command.ts";
import { SESSION_FLAGS } from "../flags/session.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { openAndRun } from "../session.ts";

export default appCommand({
  description: "Continue a sandbox's conversation",
  examples: [
    "patchlab resume",
    'patchlab resume 3f2a -p "Fix the failing test" --verify "npm test"',
    "patchlab resume 3f2a -p < review.md",
  ],
  args: {
    id: SANDBOX_ID,
    ...inGroup("Task", {
      fresh: {
        type: "boolean",
        description: "Start a new conversation, which is told the first task and the work so far",
      },
    }),
    ...SESSION_FLAGS,
  },
  run: (args, app) =>
    openAndRun(app, args, async () => ({ sandbox: await findSandbox(app, args.id), isFresh: args.fresh })),
});
