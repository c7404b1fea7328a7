// Fills the warm cache, in a container of its own that never sees a credential or an agent.
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { log, withProgress } from "../../cli/output/log.ts";
import { describeImage } from "../../engine/docker/build.ts";
import { Engine } from "../../engine/docker/command.ts";
import { Container } from "../../engine/docker/container.ts";
import { imageLabelInstruction } from "../../engine/docker/labels.ts";
import { addedBytes, listedSizes } from "../../engine/docker/sizes.ts";
import { Limits } from "../../engine/limits.ts";
import { PatchlabError } from "../../support/errors.ts";
import { lock, tryLock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { ownCommand, spawn } from "../../support/process.ts";
import { Texts } from "../../support/schemas.ts";
import { findSource, Repository } from "../../workspace/repository.ts";
import { type Snapshot, takeSnapshot } from "../../workspace/snapshot.ts";
import { refreshIndex, sendCheckout } from "../../workspace/transfer.ts";
import { runSetup } from "../provision/setup.ts";
import { setupInputTest } from "../spec/setup-plan.ts";
import type { Placement } from "../state/plan.ts";
import * as cache from "./entries.ts";

export const FillOrder = v.object({
  ...cache.Shape.entries,
  limits: Limits,
  /** What the session started from. The host may hold the agent's work by now, and set-up must not run that. */
  only: v.optional(v.object({ heads: Texts, contentKey: v.string() })),
});
export type FillOrder = v.InferOutput<typeof FillOrder>;

export const FILL_CONTAINER_PREFIX = "patchlab-fill-";

/** One fill at a time, so whoever holds this knows that any other fill's container is a leftover. */
export function fillLockPath(): string {
  return join(stateFolder(), "locks/warm-fill");
}

export function fillInBackground(order: FillOrder): void {
  using free = tryLock(fillLockPath());
  if (!free) return;
  const options = { cwd: "/", detached: true, stdout: "ignore", stderr: "ignore" } as const;
  spawn([...ownCommand(), "fill-cache"], { ...options, stdin: new Blob([JSON.stringify(order)]) }).unref();
}

/** Returns whether there was anything to do. */
export async function fillCache(order: FillOrder, signal?: AbortSignal): Promise<boolean> {
  using _held = await lock(fillLockPath(), () => log.info("Waiting for another fill of the cache"));
  const name = crypto.randomUUID().slice(0, 13);
  const engine = new Engine(order.engine);
  const container = new Container(engine, FILL_CONTAINER_PREFIX + cache.shapeKey(order));
  let isKept = false;
  try {
    const parts = await snapshotAll(order, name);
    const contentKey = cache.contentKey(
      order,
      parts.map(({ snapshot }) => snapshot),
    );
    const heads = parts.map(({ head }) => head);
    if (order.only && !Bun.deepEquals(order.only, { heads, contentKey })) return false;
    const older = (await cache.findEntries(order, heads)).filter((entry) => entry.contentKey === contentKey);
    const same = older.find(({ repositories }) => repositories.every(({ head }, index) => head === heads[index]));
    if (same && (await describeImage(engine, cache.cachedImage(same.name)))) return false;

    await container.remove();
    await makeImage(container, order, parts, cache.cachedImage(name), signal);
    const [made, below, sizes] = await Promise.all([
      describeImage(engine, cache.cachedImage(name)),
      describeImage(engine, order.image),
      listedSizes(engine),
    ]);
    await cache.writeEntry({
      ...{
        formatVersion: 1,
        name,
        engine: order.engine,
        toolImage: order.image,
        shapeKey: cache.shapeKey(order),
        contentKey,
      },
      bytes: made ? addedBytes(sizes, made, { name: order.image, bytes: below?.Size ?? 0 }) : 0,
      repositories: parts.map(({ head, snapshot: { baseline } }) => ({
        head,
        innerCommit: baseline.innerCommit,
        shallow: baseline.shallow,
      })),
    });
    isKept = true;
    for (const entry of older) await cache.removeEntry(entry);
    for (const entry of cache.overflow(await cache.listEntries())) await cache.removeEntry(entry);
    return true;
  } finally {
    if (!isKept) await rm(cache.cacheFolder(name), { recursive: true, force: true });
    await container.remove();
  }
}

interface Part {
  readonly placement: Placement;
  readonly head: string;
  readonly repository: Repository;
  readonly snapshot: Snapshot;
}

/** What is committed, and of the uncommitted edits only those that set-up reads: the rest may be gone or ignored tomorrow. */
async function snapshotAll({ placements, plan }: FillOrder, name: string): Promise<Part[]> {
  await mkdir(cache.cacheFolder(name), { recursive: true, mode: 0o700 });
  const parts: Part[] = [];
  for (const [index, placement] of placements.entries()) {
    const { head } = await findSource(placement.root);
    const repository = new Repository(placement.root, cache.objectFolder(name, index));
    await repository.borrowObjectsFrom(join(placement.gitFolder, "objects"));
    parts.push({
      placement,
      head,
      repository,
      snapshot: await takeSnapshot(repository, head, placement.scope, setupInputTest(plan)),
    });
  }
  return parts;
}

async function makeImage(
  container: Container,
  order: FillOrder,
  parts: readonly Part[],
  image: string,
  signal?: AbortSignal,
): Promise<void> {
  const { plan, limits, placements } = order;
  const options = { limits, environment: plan.environment };
  await withProgress("Checking out", async () => {
    await container.create(order.image, options);
    for (const { repository, placement, snapshot } of parts) {
      const { baseline } = snapshot;
      const checkout = {
        baseline,
        tip: baseline.innerCommit,
        branch: "patchlab/warm",
        folders: placement.scope.sources,
      };
      await sendCheckout(repository, { container, path: placement.containerPath }, checkout);
    }
  });
  if (!(await runSetup(container, plan, placements, signal)))
    throw new PatchlabError("Set-up failed, so nothing is cached");

  const sharedBytes = (await describeImage(container.engine, order.image))?.Size ?? 0;
  const label = imageLabelInstruction("warm", placements.map(({ root }) => root).join(", "), order.image, sharedBytes);
  await withProgress("Saving the image", async () => {
    // Saving gives every file a new inode and change time, and git would read them all again in each sandbox.
    // They then stay the same, so a second layer holds an index that has seen them.
    const files = await container.commit(label);
    await container.remove();
    signal?.throwIfAborted();
    await container.create(files, options);
    for (const { containerPath: path } of placements) await refreshIndex({ container, path });
    await container.commit(label, image);
  });
}
