// Makes a container fit for our own scripts, whatever was done to it.

import { posix } from "node:path";
import type { ContainerState } from "../../engine/container.ts";
import { shellScript } from "../../support/runner.ts";
import { sendCheckout } from "../../workspace/transfer.ts";
import type { LockedSandbox, Sandbox } from "../state/sandbox.ts";
import { baselineCheckouts, moveStaleCheckouts } from "./checkout.ts";
import examineScript from "./examine.sh" with { type: "text" };

const MOVE_INTO_PLACE = 'rm -rf "$2" && mkdir -p "$(dirname "$2")" && mv "$1" "$2"';

/** The running container, or nothing when it is gone or was never completed. */
export async function wakeContainer(sandbox: LockedSandbox): Promise<ContainerState | undefined> {
  const { record, container, events } = sandbox;
  if (!record.isContainerFilled) return undefined;
  // Side by side, since most containers are running and well.
  let [state, lost] = await Promise.all([container.wake(), findLostRepositories(sandbox)]);
  if (!state) return undefined;
  // It may have been starting, or on a node that has been given up meanwhile.
  if (!lost) [state, lost] = await Promise.all([container.state(), findLostRepositories(sandbox)]);
  if (!state) return undefined;
  if (!lost && !sandbox.isBusyElsewhere()) {
    events.warn(`No process can start in sandbox ${sandbox.label}; ending all that run there`);
    await container.endAllProcesses();
    [state, lost] = await Promise.all([container.state(), findLostRepositories(sandbox)]);
  }
  if (lost?.length) await restoreRepositories(sandbox, lost);
  if (lost) await moveStaleCheckouts(sandbox);
  return state;
}

/** Such a container nearly always is in order, so a collection is tried first, and only a failure calls for waking. */
export function mayBeInOrder({ record }: Sandbox): boolean {
  return record.isContainerFilled && !record.repositories.some(({ staleCheckout }) => staleCheckout);
}

/** Their indexes, or nothing when the container cannot run the script. */
export async function findLostRepositories(
  { container, record }: Sandbox,
  signal?: AbortSignal,
): Promise<number[] | undefined> {
  const paths = record.repositories.map(({ containerPath }) => containerPath);
  const { exitCode, stdout } = await container.attempt(shellScript(examineScript, ...paths), { signal });
  return exitCode === 0 ? stdout.toString().split("\n").filter(Boolean).map(Number) : undefined;
}

/**
 * In place at first, so that the loss is not taken for work, and the other repositories and the conversation can still
 * be collected. What set-up made comes back only with a new container.
 */
async function restoreRepositories(sandbox: LockedSandbox, lost: readonly number[]): Promise<void> {
  await sandbox.update({ needsRebuild: true });
  const { container } = sandbox;
  // If we are killed, a half-made checkout must not pass for work either.
  const draft = posix.join(sandbox.record.home, ".patchlab/restored");
  const checkouts = baselineCheckouts(sandbox);
  for (const { index, record } of sandbox.repositories) {
    const checkout = checkouts[index];
    if (!checkout || !lost.includes(index)) continue;
    sandbox.events.warn(`${record.containerPath} was removed in the sandbox; restoring it from the collected work`);
    await container.text(["rm", "-rf", draft]);
    await sendCheckout({ ...checkout, inside: { container, path: draft }, tip: record.work.innerTip });
    await container.text(shellScript(MOVE_INTO_PLACE, draft, record.containerPath));
  }
}
