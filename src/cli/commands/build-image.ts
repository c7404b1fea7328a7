import { resolveSpec } from "../../sandbox/spec/resolve.ts";
import { buildImage } from "../../sandbox/warm.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { appCommand } from "../command.ts";
import { IMAGE_FLAGS, readImageFlags } from "../flags/create.ts";
import { print } from "../output/log.ts";

export default appCommand({
  description: "Build the tool's image for a project ahead of time, and print its name",
  examples: ["patchlab build-image", "patchlab build-image --tool shell --image python:3.13-slim --force-rebuild"],
  args: IMAGE_FLAGS,
  async run(args, app) {
    const spec = await resolveSpec(app, readImageFlags(args));
    using interruption = catchInterruption();
    print(await buildImage(app, spec, interruption.signal));
  },
});
