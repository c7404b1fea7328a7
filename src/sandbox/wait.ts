import { catchUp, cutOffSession } from "./session/recover.ts";
import { latestOutcome } from "./state/record.ts";
import type { LockedSandbox, Sandbox } from "./state/sandbox.ts";
import type { Outcome } from "./state/session-record.ts";

const POLL_MS = 50;

export async function waitForWorker(sandbox: Sandbox, signal?: AbortSignal): Promise<void> {
  for (; sandbox.hasWorker(); await Bun.sleep(POLL_MS)) signal?.throwIfAborted();
}

/** A command that is still getting the container ready has the lock, and shows as a worker only afterwards. */
export async function lockWithoutWorker(
  sandbox: Sandbox,
  signal?: AbortSignal,
  onWorker?: () => Promise<void>,
): Promise<LockedSandbox> {
  for (;;) {
    if (sandbox.hasWorker()) await onWorker?.();
    await waitForWorker(sandbox, signal);
    const locked = await sandbox.lock();
    if (!locked.hasWorker()) return locked;
    locked[Symbol.dispose]();
  }
}

/** How the sandbox's latest run or TUI has ended, once it has. Nothing when it never had one. */
export async function waitForOutcome(sandbox: Sandbox, signal?: AbortSignal): Promise<Outcome | undefined> {
  using locked = await lockWithoutWorker(sandbox, signal);
  if (cutOffSession(locked)) await catchUp(locked);
  return latestOutcome(locked.record);
}
