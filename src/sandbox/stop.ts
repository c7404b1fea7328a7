import { stopProxy } from "../proxy/control.ts";
import { PatchlabError } from "../support/errors.ts";
import { catchUp } from "./session/recover.ts";
import { requestStop, stoppable } from "./session/stop-request.ts";
import type { LockedSandbox, Sandbox } from "./state/sandbox.ts";
import { waitForWorker } from "./wait.ts";

/** Ends the session that is running, collects, and stops the container and its proxy. */
export async function stopSandbox(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  if (sandbox.hasWorker()) {
    await requestStop(stoppable(sandbox), signal);
    await waitForWorker(sandbox, signal);
  }
  using locked = await sandbox.lock();
  using _claim = locked.claimSession();
  if (locked.isInUse()) {
    throw new PatchlabError(`A command of yours is running in sandbox ${sandbox.label}`, {
      hints: ["Leave its shell, or wait for it to end"],
    });
  }
  await catchUp(locked);
  await stopContainer(locked);
}

/** For a sandbox whose session has just been closed. A command of the user's own keeps it running. */
export async function stopIfUnused(sandbox: Sandbox): Promise<void> {
  using locked = await sandbox.lock();
  const isCollected = locked.record.sessions.at(-1)?.status !== "running";
  if (isCollected && !locked.isInUse()) await stopContainer(locked);
}

/** Collect first. */
export async function stopContainer(sandbox: LockedSandbox): Promise<void> {
  const state = await sandbox.container.state();
  await Promise.all([state && sandbox.container.stop(), stopProxy(sandbox.store.folder)]);
  await sandbox.update({ stoppedAfter: state?.startedAt });
}
