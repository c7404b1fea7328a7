import { catchUp, cutOffSession } from "./session/recover.ts";
import type { Sandbox } from "./state/sandbox.ts";
import type { Outcome } from "./state/session-record.ts";
import { outcomeOf } from "./state/session-record.ts";

const POLL_MS = 50;

export async function waitForWorker(sandbox: Sandbox, signal?: AbortSignal): Promise<void> {
  for (; sandbox.hasWorker(); await Bun.sleep(POLL_MS)) signal?.throwIfAborted();
}

/** How the sandbox's latest run or TUI has ended, once it has. Nothing when it never had one. */
export async function waitForOutcome(sandbox: Sandbox, signal?: AbortSignal): Promise<Outcome | undefined> {
  await waitForWorker(sandbox, signal);
  using locked = await sandbox.lock();
  if (cutOffSession(locked)) await catchUp(locked);
  const session = locked.record.sessions.at(-1);
  return session && outcomeOf(session);
}
