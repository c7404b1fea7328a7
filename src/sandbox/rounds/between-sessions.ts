// What `update`, `undo` and `fork` share: they work on collected work, while no agent does.

import { allEnded } from "../../support/promises.ts";
import { collectWork } from "../collect.ts";
import { moveStaleCheckouts } from "../provision/checkout.ts";
import { catchUp } from "../session/recover.ts";
import type { SandboxRecord } from "../state/record.ts";
import type { LockedSandbox, Sandbox } from "../state/sandbox.ts";
import { stopContainer } from "../stop.ts";

/** Refuses a sandbox whose agent is at work, and collects. A container that was stopped is left stopped. */
export async function betweenSessions<T>(sandbox: Sandbox, use: (locked: LockedSandbox) => Promise<T>): Promise<T> {
  using locked = await sandbox.lock();
  using _claim = locked.claimSession();
  const wasRunning = await isRunning(locked);
  await catchUp(locked);
  if (!wasRunning && (await isRunning(locked))) await stopContainer(locked);
  return await use(locked);
}

/**
 * Gives the sandbox other work, with a note for the agent. One write of the record decides it for all repositories.
 * The branches and the container follow, here or in the next command.
 */
export async function replaceWork(
  sandbox: LockedSandbox,
  { repositories, ...others }: Pick<SandboxRecord, "repositories" | "undone" | "unreportedUndo">,
  note: string | undefined,
): Promise<void> {
  sandbox.requireUnused();
  const withStaleCheckouts = sandbox.record.repositories.map((old, index) => {
    const next = repositories[index] ?? old;
    const inside = old.staleCheckout ?? { tip: old.work.innerTip, baseline: old.baseline.innerCommit };
    return next === old ? old : { ...next, staleCheckout: inside };
  });
  const notes = [...sandbox.record.notes, ...(note ? [note] : [])];
  await sandbox.update({ ...others, repositories: withStaleCheckouts, notes });
  const move = async (): Promise<void> => {
    if (sandbox.record.isContainerFilled && (await isRunning(sandbox))) await moveStaleCheckouts(sandbox);
  };
  await allEnded([move(), collectWork(sandbox, { isAwake: false, isAsleep: true, commitsLeftovers: false })]);
}

async function isRunning({ container }: Sandbox): Promise<boolean> {
  return (await container.state())?.isRunning === true;
}
