import { findSandboxes } from "../../sandbox/find.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { stopSandbox } from "../../sandbox/stop.ts";
import { messageOf } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_IDS } from "../flags/values.ts";
import { log } from "../output/log.ts";

export default appCommand({
  description: "End a sandbox's session, collect its work, and stop its container",
  examples: ["patchlab stop", "patchlab stop parser docs"],
  args: { id: SANDBOX_IDS },
  async run({ id }, app) {
    const sandboxes = await findSandboxes(app, id);
    using interruption = catchInterruption();
    const stop = async (sandbox: Sandbox): Promise<void> => {
      await app.events.step(`Stopping ${sandbox.label}`, () => stopSandbox(sandbox, interruption.signal));
      log.info(`Stopped sandbox ${sandbox.label}. Go on with: patchlab resume ${sandbox.label}`);
    };
    const failures = (await Promise.allSettled(sandboxes.map(stop))).filter((one) => one.status === "rejected");
    for (const { reason } of failures.slice(1)) app.events.error(messageOf(reason));
    if (failures[0]) throw failures[0].reason;
  },
});
