import { ensureToolImage } from "../../sandbox/cache/early-start.ts";
import { drawBlueprint } from "../../sandbox/spec/resolve.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { command } from "../command.ts";
import { IMAGE_FLAGS, readImageFlags } from "../flags/create.ts";
import { print } from "../output/log.ts";

export default command({
  description: "Build the tool's image for a project ahead of time, and print its name",
  examples: ["patchlab build-image", "patchlab build-image --tool shell --image python:3.13-slim --force-rebuild"],
  args: IMAGE_FLAGS,
  async run(args) {
    const blueprint = await drawBlueprint(readImageFlags(args));
    using interruption = catchInterruption();
    print(await ensureToolImage(blueprint, { forceRebuild: args["force-rebuild"], signal: interruption.signal }));
  },
});
