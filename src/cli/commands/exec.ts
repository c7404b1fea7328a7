import { execInSandbox } from "../../sandbox/exec.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { UsageError } from "../../support/errors.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";

export default appCommand({
  description: "Run a command in a sandbox",
  examples: ["patchlab exec -- npm test", "patchlab exec 3f2a -- git log --oneline"],
  args: { id: SANDBOX_ID },
  takesTrailing: true,
  async run({ id }, app, argv) {
    if (argv.length === 0)
      throw new UsageError("No command was given", "Write it after --, as in: patchlab exec -- ls");
    return execInSandbox(await findSandbox(app, id), argv);
  },
});
