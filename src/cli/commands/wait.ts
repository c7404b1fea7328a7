import { findSandboxes } from "../../sandbox/find.ts";
import { waitForOutcome, waitForWorker } from "../../sandbox/wait.ts";
import { ExitCode } from "../../support/errors.ts";
import { BATCH_FLAG, findBatch } from "../batch/find.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_IDS } from "../flags/values.ts";
import { print } from "../output/log.ts";

export default appCommand({
  description: "Wait for sessions to end, and exit as the first that did not succeed",
  examples: ["patchlab wait", "patchlab wait parser docs && patchlab apply parser"],
  args: { id: SANDBOX_IDS, batch: BATCH_FLAG },
  async run({ id, batch }, app) {
    if (batch) {
      const { summary, exitCode } = await (await findBatch(id)).waitForEnding();
      print(summary);
      return exitCode;
    }
    let exitCode: number = ExitCode.done;
    for (const sandbox of await findSandboxes(app, id)) {
      if (sandbox.hasWorker()) await app.events.step(`Waiting for ${sandbox.label}`, () => waitForWorker(sandbox));
      const outcome = await waitForOutcome(sandbox);
      print(`${sandbox.label}  ${outcome?.status ?? "new"}`);
      exitCode ||= outcome?.exitCode ?? ExitCode.done;
    }
    return exitCode;
  },
});
