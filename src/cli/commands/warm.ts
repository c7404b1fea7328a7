import { resolveSpec } from "../../sandbox/spec/resolve.ts";
import { warmCache } from "../../sandbox/warm.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { appCommand } from "../command.ts";
import { readWorkspaceFlags, WORKSPACE_FLAGS } from "../flags/create.ts";
import { log } from "../output/log.ts";

export default appCommand({
  description: "Cache a repository's checkout and dependencies, so that create starts at once",
  examples: ["patchlab warm", "patchlab warm packages/api --exclude fixtures"],
  args: WORKSPACE_FLAGS,
  async run(args, app) {
    const spec = await resolveSpec(app, readWorkspaceFlags(args));
    using interruption = catchInterruption();
    const isFilled = await warmCache(app, spec, interruption.signal);
    log.info(isFilled ? "The cache is warm for a create with the same flags" : "The cache was warm already");
  },
});
