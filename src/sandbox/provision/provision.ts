// Makes a started container ready: for a new sandbox, for a rebuilt one, and for the warm cache.

import type { Container } from "../../engine/container.ts";
import type { Limits } from "../../engine/limits.ts";
import type { Events } from "../../support/events.ts";
import type { Checkout } from "../../workspace/transfer.ts";
import { sendCheckout } from "../../workspace/transfer.ts";
import { isolateNetwork } from "../network/isolate.ts";
import type { PreparedSession } from "../session/prepare.ts";
import type { ContainerPlan, SetupFailure } from "../state/plan.ts";
import type { LockedSandbox } from "../state/sandbox.ts";
import { injectSession } from "./inject.ts";
import { hasFilesToRestore, restoreFiles } from "./restore.ts";
import { startServices } from "./services.ts";
import { hasSetup, runSetup } from "./setup.ts";

export interface ProvisionRequest {
  readonly container: Container;
  readonly plan: ContainerPlan;
  /** For each of its services too. */
  readonly limits: Limits;
  /** Of the baselines, never of the agent's work. */
  readonly checkouts: readonly Checkout[];
  /** The container's image is from the warm cache, and has been through set-up. */
  readonly isCached?: boolean;
  /** Shown while the files are checked out. */
  readonly label: string;
  readonly events: Events;
  readonly signal?: AbortSignal;
}

/** The sandbox that the container is for. An image for the cache has none, and so gets nothing private. */
export interface Owner {
  readonly sandbox: LockedSandbox;
  readonly prepared: PreparedSession;
}

/**
 * Security rests on this order. Set-up runs the repository's code with an open network, so it sees the baseline
 * and its own secrets alone. The agent's work and the credentials enter only once its processes are gone and the
 * network is isolated.
 *
 * Returns whether set-up succeeded. The container is usable either way.
 */
export async function provision(request: ProvisionRequest, owner?: Owner): Promise<boolean> {
  const { container, plan, checkouts, label, events } = request;
  const hasServices = plan.services.length > 0;
  // The cache does not hold what set-up did to a service, such as migrating its database.
  const needsSetup = hasSetup(plan) && (hasServices || !request.isCached);
  const checkedOut = events.step(label, () => Promise.all(checkouts.map(sendCheckout)));
  const checkoutEnded = Promise.allSettled([checkedOut]);
  let setupFailures: SetupFailure[] = [];
  try {
    // Otherwise no later step touches the workspace, and they run beside the checkout.
    if (needsSetup || hasServices || (owner && hasFilesToRestore(owner.sandbox))) await checkedOut;
    await startServices(request);
    if (needsSetup) setupFailures = await runSetup(request);
    if (owner) {
      if (needsSetup) await owner.sandbox.update({ setupFailures });
      const state = await isolateNetwork(container, owner.prepared.network, request);
      // Ending set-up's processes has ended theirs too.
      if (needsSetup) await startServices(request);
      await restoreFiles(owner.sandbox, owner.prepared.tool);
      await injectSession(owner.sandbox, owner.prepared, state);
    }
  } finally {
    await checkoutEnded;
  }
  await checkedOut;
  await owner?.sandbox.update({ isContainerFilled: true });
  return setupFailures.length === 0;
}
