import type { Journal } from "../../runs/batch/journal.ts";
import { findSandboxes } from "../../sandbox/find.ts";
import { requestStop } from "../../sandbox/session/stop-request.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { stopSandbox } from "../../sandbox/stop.ts";
import { messageOf } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { BATCH_FLAG, findBatch } from "../batch/find.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_IDS } from "../flags/values.ts";
import { log } from "../output/log.ts";

export default appCommand({
  description: "End a sandbox's session, collect its work, and stop its container",
  examples: ["patchlab stop", "patchlab stop parser docs"],
  args: { id: SANDBOX_IDS, batch: BATCH_FLAG },
  async run({ id, batch }, app) {
    using interruption = catchInterruption();
    if (batch) return await stopBatch(await findBatch(id), interruption.signal);
    const sandboxes = await findSandboxes(app, id);
    const stop = async (sandbox: Sandbox): Promise<void> => {
      await app.events.step(`Stopping ${sandbox.label}`, () => stopSandbox(sandbox, interruption.signal));
      log.info(`Stopped sandbox ${sandbox.label}. Go on with: patchlab resume ${sandbox.label}`);
    };
    const failures = (await Promise.allSettled(sandboxes.map(stop))).filter((one) => one.status === "rejected");
    for (const { reason } of failures.slice(1)) app.events.error(messageOf(reason));
    if (failures[0]) throw failures[0].reason;
  },
});

async function stopBatch(journal: Journal, signal: AbortSignal): Promise<void> {
  if (journal.stoppable.isRunning()) await requestStop(journal.stoppable, signal);
  log.info((await journal.waitForEnding(signal)).summary);
}
