import { examine } from "../../doctor/doctor.ts";
import type { Check } from "../../support/diagnosis.ts";
import { ExitCode } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { appCommand } from "../command.ts";
import { IMAGE_FLAGS } from "../flags/create.ts";
import { ENGINE_FLAG } from "../flags/engine.ts";
import { NETWORK_FLAGS, readNetworkFlags } from "../flags/network.ts";
import { JSON_FLAG } from "../flags/values.ts";
import { print, printJson } from "../output/log.ts";

const COLUMN_WIDTH = 10;

export default appCommand({
  description: "Check git, the engine, OpenCode, the plugins and your local models, and say how to fix what fails",
  examples: ["patchlab doctor", "patchlab doctor --json"],
  args: {
    image: { ...IMAGE_FLAGS.image, description: "The base image to try" },
    engine: ENGINE_FLAG,
    ...NETWORK_FLAGS,
    json: JSON_FLAG,
  },
  async run(args, app) {
    using interruption = catchInterruption();
    const { signal } = interruption;
    const checks: Check[] = [];
    const options = { engine: args.engine, baseImage: args.image, network: readNetworkFlags(args), signal };
    for await (const check of examine(app, options)) {
      signal.throwIfAborted();
      checks.push(check);
      if (!args.json) print(describe(check));
    }
    if (args.json) printJson(checks);
    return checks.some(({ status }) => status === "failed") ? ExitCode.failed : ExitCode.done;
  },
});

function describe({ status, name, detail, fixes }: Check): string {
  const lines = [...detail.split("\n"), ...fixes];
  return status.padEnd(COLUMN_WIDTH) + name.padEnd(COLUMN_WIDTH) + lines.join(`\n${" ".repeat(2 * COLUMN_WIDTH)}`);
}
