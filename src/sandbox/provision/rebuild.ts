import type { ContainerState } from "../../engine/container.ts";
import { isolateNetwork } from "../network/isolate.ts";
import type { PreparedSession } from "../session/prepare.ts";
import { imageRequest } from "../spec/spec.ts";
import type { LockedSandbox } from "../state/sandbox.ts";
import { baselineCheckouts } from "./checkout.ts";
import { injectSession } from "./inject.ts";
import { provision } from "./provision.ts";

/** The running container, or nothing when it is gone or was never completed. */
export async function wakeContainer({ record, container }: LockedSandbox): Promise<ContainerState | undefined> {
  return record.isContainerFilled ? container.wake() : undefined;
}

/** Injects a session into the container that `wakeContainer` found, or into a new one. */
export async function readyContainer(
  sandbox: LockedSandbox,
  prepared: PreparedSession,
  state: ContainerState | undefined,
  signal?: AbortSignal,
): Promise<void> {
  if (!state) return rebuildContainer(sandbox, prepared, signal);
  // A sandbox that began open is cut off before its record says "locked".
  await injectSession(sandbox, prepared, await isolateNetwork(sandbox.container, prepared.network, state));
}

/** Makes a new container from what the host has stored. */
async function rebuildContainer(
  sandbox: LockedSandbox,
  prepared: PreparedSession,
  signal?: AbortSignal,
): Promise<void> {
  const { engine, container, events } = sandbox;
  const { plan, limits } = sandbox.record;
  events.info("The container is gone; rebuilding it from the collected work");
  await sandbox.update({ isContainerFilled: false });
  await container.remove();
  if (!(await engine.images.has(sandbox.record.image))) {
    const image = await engine.images.ensure(imageRequest(sandbox.record, prepared.tool), { events, signal });
    await sandbox.update({ image });
  }
  await container.create({ image: sandbox.record.image, limits, environment: plan.environment });
  const checkouts = baselineCheckouts(sandbox);
  await provision({ container, plan, checkouts, label: "Checking out", events, signal }, { sandbox, prepared });
}
