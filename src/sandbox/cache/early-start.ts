// Starts a new sandbox's container: from a warm image where one fits, and while the host is still taking its snapshot.

import { log } from "../../cli/output/log.ts";
import { type BuildOptions, ensureImage, imageName } from "../../engine/docker/build.ts";
import type { Container } from "../../engine/docker/container.ts";
import type { Limits } from "../../engine/limits.ts";
import { messageOf } from "../../support/errors.ts";
import type { Snapshot } from "../../workspace/snapshot.ts";
import type { Blueprint } from "../spec/resolve.ts";
import {
  type CacheEntry,
  cachedImage,
  contentKey,
  findEntries,
  markUsed,
  removeEntry,
  retireEntriesOn,
  type Shape,
} from "./entries.ts";

export interface Guess {
  readonly limits: Limits;
  /** Absent until the engine has the base. */
  readonly shape?: Shape;
  readonly entries: readonly CacheEntry[];
  /** The image that the container now runs on. */
  readonly runsOn?: string;
}

export interface Started {
  readonly shape: Shape;
  readonly entry?: CacheEntry;
}

/** Starts the likeliest image, if the engine has it. It prints nothing, as questions may be on the screen. */
export async function startEarly(
  container: Container,
  blueprint: Blueprint,
  usesCache: boolean,
  isRebuilding: boolean,
): Promise<Guess> {
  const [limits, image] = await Promise.all([blueprint.decideLimits(), imageName(blueprint.engine, blueprint.order)]);
  if (!image || isRebuilding) return { limits, entries: [] };
  const shape = shapeOf(blueprint, image);
  const entries = usesCache
    ? await findEntries(
        shape,
        blueprint.placements.map(({ head }) => head),
      )
    : [];
  const likeliest = entries[0] ? cachedImage(entries[0].name) : image;
  return {
    limits,
    shape,
    entries,
    runsOn: (await tryStart(container, blueprint, limits, likeliest)) ? likeliest : undefined,
  };
}

/** Keeps the container if the snapshots bear the guess out, and otherwise replaces it. */
export async function settleContainer(
  container: Container,
  blueprint: Blueprint,
  { limits, shape, entries, runsOn }: Guess,
  snapshots: readonly Snapshot[],
  options: BuildOptions,
): Promise<Started> {
  const key = shape && entries.length > 0 ? contentKey(shape, snapshots) : undefined;
  const entry = entries.find((candidate) => candidate.contentKey === key);
  const wanted = entry ? cachedImage(entry.name) : shape?.image;
  if (runsOn && runsOn !== wanted) await container.remove();
  if (
    shape &&
    wanted &&
    (runsOn === wanted || ((entry || runsOn) && (await tryStart(container, blueprint, limits, wanted))))
  ) {
    if (entry) await markUsed(entry);
    return { shape, entry };
  }

  // Its image was pruned.
  if (entry) await removeEntry(entry);
  const image = await ensureToolImage(blueprint, options);
  await container.create(image, { limits, environment: blueprint.plan.environment });
  return { shape: shapeOf(blueprint, image) };
}

export async function ensureToolImage({ engine, order }: Blueprint, options: BuildOptions): Promise<string> {
  const image = await ensureImage(engine, order, options);
  if (options.forceRebuild) await retireEntriesOn(image);
  return image;
}

export function shapeOf({ engine, plan, placements }: Blueprint, image: string): Shape {
  return { engine: engine.address, image, plan, placements: [...placements] };
}

/** A failure that is not about a missing image comes back, with its message, on the last attempt. */
async function tryStart(container: Container, { plan }: Blueprint, limits: Limits, image: string): Promise<boolean> {
  try {
    await container.create(image, { limits, environment: plan.environment });
    return true;
  } catch (error) {
    log.debug(messageOf(error));
    await container.remove();
    return false;
  }
}
