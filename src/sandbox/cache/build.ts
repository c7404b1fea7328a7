// Builds an image for the warm cache, in a container of its own that never sees a credential or an agent.

import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { Limits } from "../../engine/limits.ts";
import { PatchlabError } from "../../support/errors.ts";
import { lock, tryLock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { startDetached } from "../../support/process.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { findSource, type Repository } from "../../workspace/repository.ts";
import { type Snapshot, takeSnapshot } from "../../workspace/snapshot/snapshot.ts";
import type { Checkout } from "../../workspace/transfer.ts";
import { refreshIndex } from "../../workspace/transfer.ts";
import type { App } from "../app.ts";
import { borrowRepository } from "../provision/baselines.ts";
import { provision } from "../provision/provision.ts";
import { requireNoSetupSecret } from "../provision/setup-secrets.ts";
import { setupInputTest } from "../spec/setup-plan.ts";
import type { Placement } from "../state/plan.ts";
import { containerOptions } from "../state/plan.ts";
import {
  cachedImage,
  cachedObjects,
  cacheFolder,
  findEntries,
  listEntries,
  overflow,
  removeEntry,
  writeEntry,
} from "./entries.ts";
import { CacheKey, contentKey, hashCacheKey } from "./key.ts";

export const CacheRequest = v.object({
  ...CacheKey.entries,
  limits: Limits,
  /** What the session started from. The host may hold the agent's work by now, and set-up must not run that. */
  only: v.optional(v.object({ heads: Texts, contentKey: v.string() })),
});
export type CacheRequest = Parsed<typeof CacheRequest>;

export const CACHE_CONTAINER_PREFIX = "patchlab-fill-";

interface CachedRepository {
  readonly placement: Placement;
  readonly head: string;
  readonly repository: Repository;
  readonly snapshot: Snapshot;
}

/** One build at a time, so whoever holds this knows that any other build's container is a leftover. */
export function cacheLockPath(): string {
  return join(stateFolder(), "locks/warm-fill");
}

export function buildCacheInBackground(request: CacheRequest): void {
  using free = tryLock(cacheLockPath());
  if (free) startDetached(["fill-cache"], request, { stdout: "ignore", stderr: "ignore" }).unref();
}

/** Returns whether there was anything to do. */
export async function buildCache(app: App, request: CacheRequest, signal?: AbortSignal): Promise<boolean> {
  const { engines, events } = app;
  using _held = await lock(cacheLockPath(), () => events.info("Waiting for another fill of the cache"));
  const name = crypto.randomUUID().slice(0, 13);
  let isKept = false;
  try {
    const repositories = await snapshotAll(request, name);
    const heads = repositories.map(({ head }) => head);
    const snapshots = repositories.map(({ snapshot }) => snapshot);
    const content = contentKey(request, snapshots);
    if (request.only && !Bun.deepEquals(request.only, { heads, contentKey: content })) return false;
    const older = (await findEntries(request, heads)).filter((entry) => entry.contentKey === content);
    const same = older.find((entry) => entry.repositories.every(({ head }, index) => head === heads[index]));
    if (same && (await engines.open(request.engine).images.has(cachedImage(same.name)))) return false;

    await writeEntry({
      formatVersion: 1,
      name,
      engine: request.engine,
      toolImage: request.image,
      shapeKey: hashCacheKey(request),
      contentKey: content,
      bytes: await buildImage(app, request, { name: cachedImage(name), repositories, signal }),
      repositories: repositories.map(({ head, snapshot: { baseline } }) => ({
        head,
        innerCommit: baseline.innerCommit,
        shallow: baseline.shallow,
      })),
    });
    isKept = true;
    for (const entry of older) await removeEntry(engines, entry);
    for (const entry of overflow(await listEntries())) await removeEntry(engines, entry);
    return true;
  } finally {
    if (!isKept) await rm(cacheFolder(name), { recursive: true, force: true });
  }
}

/** What is committed, and of the uncommitted edits only those that set-up reads: the rest may be gone or ignored tomorrow. */
async function snapshotAll({ placements, plan }: CacheRequest, name: string): Promise<CachedRepository[]> {
  await mkdir(cacheFolder(name), { recursive: true, mode: 0o700 });
  const repositories: CachedRepository[] = [];
  for (const [index, placement] of placements.entries()) {
    const { head } = await findSource(placement.root);
    const repository = await borrowRepository(placement, cachedObjects(name, index));
    const snapshot = await takeSnapshot(repository, head, placement.scope, { keepsEdit: setupInputTest(plan) });
    repositories.push({ placement, head, repository, snapshot });
  }
  return repositories;
}

/** Returns the image's size. */
async function buildImage(
  { engines, events }: App,
  request: CacheRequest,
  { name, repositories, signal }: { name: string; repositories: readonly CachedRepository[]; signal?: AbortSignal },
): Promise<number> {
  const { image, plan, limits } = request;
  const engine = engines.open(request.engine);
  const saveAsImage = engine.saveAsImage?.bind(engine);
  if (!saveAsImage) {
    throw new PatchlabError("This engine cannot save a container as an image, so it has no warm cache", {
      hints: ["On Kubernetes, a registry in the settings gives it one"],
    });
  }
  const containerName = CACHE_CONTAINER_PREFIX + hashCacheKey(request);
  const container = engine.containerToSave?.(containerName) ?? engine.container(containerName);
  const options = containerOptions(plan, image, limits);
  const checkouts = repositories.map(
    ({ repository, placement, snapshot: { baseline } }): Checkout => ({
      repository,
      inside: { container, path: placement.containerPath },
      baseline,
      tip: baseline.innerCommit,
      branch: "patchlab/warm",
      folders: placement.scope.sources,
    }),
  );
  // With an index that has not seen the saved files, git would read them all again in each sandbox.
  const finish = async (): Promise<void> => {
    for (const { inside } of checkouts) await refreshIndex(inside);
  };

  try {
    await container.remove();
    await container.create(options);
    const isSetUp = await provision({ container, plan, limits, checkouts, label: "Checking out", events, signal });
    if (!isSetUp) throw new PatchlabError("Set-up failed, so nothing is cached");
    await requireNoSetupSecret(container, plan);
    const title = request.placements.map(({ root }) => root).join(", ");
    return await events.step("Saving the image", () =>
      saveAsImage(container, { name, title, options, signal, finish }),
    );
  } finally {
    await container.remove();
  }
}
