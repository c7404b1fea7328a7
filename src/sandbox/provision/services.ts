import type { Container } from "../../engine/container.ts";
import type { Limits } from "../../engine/limits.ts";
import { messageOf } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { baseRecipeOf } from "../spec/base-recipe.ts";
import type { ContainerPlan } from "../state/plan.ts";
import type { Sandbox } from "../state/sandbox.ts";

export interface ServicesRequest {
  readonly container: Container;
  readonly plan: ContainerPlan;
  readonly limits: Limits;
  readonly events: Events;
  readonly signal?: AbortSignal;
}

/** Starts those that do not run, each once its dependencies are ready, and waits for them all. */
export async function startServices({ container, plan, limits, events, signal }: ServicesRequest): Promise<void> {
  const started = new Map<string, Promise<void>>();
  for (const service of plan.services) {
    const start = async (): Promise<void> => {
      await Promise.all(service.dependsOn.map((name) => started.get(name)));
      await container.startService(service, {
        limits,
        events,
        signal,
        recipe: service.build && baseRecipeOf(service.build),
      });
    };
    started.set(service.name, start());
  }
  // So that none is still being made when the caller cleans up after a failure.
  await Promise.allSettled(started.values());
  await Promise.all(started.values());
}

/** A service that no longer starts must not keep the user from their sandbox. */
export async function resumeServices({ container, record, events }: Sandbox, signal?: AbortSignal): Promise<void> {
  await startServices({ container, plan: record.plan, limits: record.limits, events, signal }).catch((error) => {
    signal?.throwIfAborted();
    events.warn(messageOf(error));
  });
}
