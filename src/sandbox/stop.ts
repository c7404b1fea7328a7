import { stopProxy } from "../proxy/control.ts";
import { PatchlabError } from "../support/errors.ts";
import { nameList } from "../support/text.ts";
import { catchUp } from "./session/recover.ts";
import { requestStop, stoppable } from "./session/stop-request.ts";
import { workOnlyInside } from "./state/record.ts";
import type { LockedSandbox, Sandbox } from "./state/sandbox.ts";
import { lockWithoutWorker } from "./wait.ts";

/** Ends the session that is running, collects, and stops the container and its proxy. */
export async function stopSandbox(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  using locked = await lockWithoutWorker(sandbox, signal, () => requestStop(stoppable(sandbox), signal));
  using _claim = locked.claimSession();
  locked.requireUnused();
  await catchUp(locked);
  await stopContainer(locked);
}

/** For a sandbox whose work has just been collected. A command of the user's own keeps it running. */
export async function stopIfUnused(sandbox: Sandbox): Promise<void> {
  using locked = await sandbox.lock();
  if (!locked.isInUse()) await stopContainer(locked);
}

/** Collect first. */
export async function stopContainer(sandbox: LockedSandbox): Promise<void> {
  const state = await sandbox.container.state();
  const lost = state && sandbox.engine.mayLoseContainers ? workOnlyInside(sandbox.record) : [];
  if (lost.length > 0) {
    throw new PatchlabError(`Sandbox ${sandbox.label} is left running, as it would lose: ${nameList(lost)}`, {
      hints: [`Bring that into the work with: patchlab shell ${sandbox.label}`],
    });
  }
  await Promise.all([state && sandbox.container.stop(), stopProxy(sandbox.store.folder)]);
  await sandbox.update({ stoppedAfter: state?.startedAt });
}
