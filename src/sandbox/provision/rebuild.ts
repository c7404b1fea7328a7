import type { ContainerState } from "../../engine/container.ts";
import { isolateNetwork } from "../network/isolate.ts";
import type { PreparedSession } from "../session/prepare.ts";
import { imageRequest } from "../spec/spec.ts";
import { containerOptions } from "../state/plan.ts";
import type { LockedSandbox } from "../state/sandbox.ts";
import { baselineCheckouts } from "./checkout.ts";
import { injectSession } from "./inject.ts";
import { provision } from "./provision.ts";
import { resumeServices } from "./services.ts";

/** Injects a session into the container that `wakeContainer` found, or into a new one. Collect its work first. */
export async function readyContainer(
  sandbox: LockedSandbox,
  prepared: PreparedSession,
  state: ContainerState | undefined,
  signal?: AbortSignal,
): Promise<void> {
  if (!state || sandbox.record.needsRebuild) {
    sandbox.events.info(
      `The container ${state ? "lost its workspace" : "is gone"}; rebuilding it from the collected work`,
    );
    return rebuildContainer(sandbox, prepared, signal);
  }
  // A sandbox that began open is cut off before its record says "locked".
  const isolated = await isolateNetwork(sandbox.container, prepared.network, { events: sandbox.events, signal }, state);
  await resumeServices(sandbox, signal);
  await injectSession(sandbox, prepared, isolated);
}

/** Makes a new container from what the host has stored. */
export async function rebuildContainer(
  sandbox: LockedSandbox,
  prepared: PreparedSession,
  signal?: AbortSignal,
): Promise<void> {
  const { engine, container, events } = sandbox;
  const { plan, limits } = sandbox.record;
  await sandbox.update({ isContainerFilled: false, needsRebuild: undefined });
  await container.remove();
  const contents = imageRequest(sandbox.record, prepared.tool);
  if (!(await engine.images.has(sandbox.record.image))) {
    const image = await engine.images.ensure(contents, { events, signal });
    await sandbox.update({ image });
  }
  const options = containerOptions(plan, sandbox.record.image, limits);
  const willBeIsolated = prepared.network.mode === "locked";
  await container.create({ ...options, contents, willBeIsolated }, { events, signal });
  const checkouts = baselineCheckouts(sandbox);
  await provision({ container, plan, limits, checkouts, label: "Checking out", events, signal }, { sandbox, prepared });
}
