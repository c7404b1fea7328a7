import { fillCache } from "../../sandbox/cache/build.ts";
import { ensureToolImage, shapeOf } from "../../sandbox/cache/early-start.ts";
import { holdsSecrets } from "../../sandbox/cache/entries.ts";
import { drawBlueprint } from "../../sandbox/spec/resolve.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { command } from "../command.ts";
import { readWorkspaceFlags, WORKSPACE_FLAGS } from "../flags/create.ts";
import { log } from "../output/log.ts";

export default command({
  description: "Cache a repository's checkout and dependencies, so that create starts at once",
  examples: ["patchlab warm", "patchlab warm packages/api --exclude fixtures"],
  args: WORKSPACE_FLAGS,
  async run(args) {
    const blueprint = await drawBlueprint(readWorkspaceFlags(args));
    using interruption = catchInterruption();
    const { signal } = interruption;
    const image = await ensureToolImage(blueprint, { forceRebuild: args["force-rebuild"], signal });
    const shape = shapeOf(blueprint, image);
    if (holdsSecrets(shape)) log.warn("With --include-secrets, the image keeps secret files until gc removes it");
    const isFilled = await fillCache({ ...shape, limits: await blueprint.decideLimits() }, signal);
    log.info(isFilled ? "The cache is warm for a create with the same flags" : "The cache was warm already");
  },
});
