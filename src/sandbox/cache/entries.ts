// Images that already hold a repository's checkout and dependencies. Each has a folder here:
// `entry.json`, and the objects of its commits that the repository lacks.

import { readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { describeImage } from "../../engine/docker/build.ts";
import { Engine, EngineAddress } from "../../engine/docker/command.ts";
import { removeImage } from "../../engine/docker/inventory.ts";
import { unlessMissing } from "../../support/files.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { stateFolder } from "../../support/paths.ts";
import { Texts } from "../../support/schemas.ts";
import { contentHash } from "../../support/text.ts";
import { Git } from "../../workspace/git.ts";
import { toText } from "../../workspace/paths.ts";
import { isWithheld } from "../../workspace/scope.ts";
import type { Snapshot } from "../../workspace/snapshot.ts";
import type { CachedCommit } from "../../workspace/transfer.ts";
import { diffTrees } from "../../workspace/trees.ts";
import { setupInputTest } from "../spec/setup-plan.ts";
import { ContainerPlan, Placement } from "../state/plan.ts";

const MOST_BYTES = 10 * 1024 ** 3;
const MOST_ENTRIES = 12;
/** Fewer are checked out about as fast as a container starts. */
const MANY_FILES = 1000;

/** All that decides whether two sandboxes may share an image, but for the files' content. */
export const Shape = v.object({
  engine: EngineAddress,
  image: v.string(),
  plan: ContainerPlan,
  placements: v.array(Placement),
});
export type Shape = v.InferOutput<typeof Shape>;

export const CacheEntry = v.object({
  formatVersion: v.literal(1),
  name: v.string(),
  engine: EngineAddress,
  toolImage: v.string(),
  /** Empty once the entry serves no sandbox, and only waits to be removed. */
  shapeKey: v.string(),
  contentKey: v.string(),
  bytes: v.number(),
  repositories: v.array(v.object({ head: v.string(), innerCommit: v.string(), shallow: Texts })),
});
export type CacheEntry = v.InferOutput<typeof CacheEntry>;

export function cacheFolder(name = ""): string {
  return join(stateFolder(), "cache/warm", name);
}

function entryPath(name: string): string {
  return join(cacheFolder(name), "entry.json");
}

export function cachedImage(name: string): string {
  return `patchlab-warm:${name}`;
}

export function shapeKey(shape: Shape): string {
  return contentHash([stateFolder(), v.parse(Shape, shape)]);
}

/** What set-up has read, and the files that are secret for their content, which the shape does not cover. */
export function contentKey({ plan, placements }: Shape, snapshots: readonly Snapshot[]): string {
  const isInput = setupInputTest(plan);
  return contentHash(
    snapshots.map(({ files, withheld }, index) => [
      files.filter(({ path }) => isInput(path)).map(({ path, oid }) => [toText(path), oid]),
      withheld.filter((path) => placements[index] && !isWithheld(placements[index].scope, path)),
    ]),
  );
}

/** Most recently used first. A damaged entry is only a miss. */
export async function listEntries(): Promise<(CacheEntry & { usedAt: number })[]> {
  const read = async (name: string): Promise<(CacheEntry & { usedAt: number })[]> => {
    const path = entryPath(name);
    const [entry, { mtimeMs }] = await Promise.all([readJson(CacheEntry, path), stat(path)]);
    return entry?.name === name ? [{ ...entry, usedAt: mtimeMs }] : [];
  };
  const names = (await unlessMissing(readdir(cacheFolder()))) ?? [];
  return (await Promise.all(names.map((name) => read(name).catch(() => []))))
    .flat()
    .sort((a, b) => b.usedAt - a.usedAt);
}

/** An entry serves only commits that descend from its own, so it never holds another branch's files. */
export async function findEntries(shape: Shape, heads: readonly string[]): Promise<CacheEntry[]> {
  const key = shapeKey(shape);
  const fits = async ({ repositories }: CacheEntry): Promise<boolean> => {
    const checks = repositories.map(({ head }, index) => {
      const [root = "", current = ""] = [shape.placements[index]?.root, heads[index]];
      return head === current || new Git(root).isAncestor(head, current);
    });
    return (await Promise.all(checks)).every(Boolean);
  };
  const candidates = (await listEntries()).filter((entry) => entry.shapeKey === key);
  const verdicts = await Promise.all(candidates.map(fits));
  return candidates.filter((_, index) => verdicts[index]);
}

export async function markUsed({ name }: CacheEntry): Promise<void> {
  await unlessMissing(utimes(entryPath(name), new Date(), new Date()));
}

/** False while a container runs on its image. */
export async function removeEntry({ name, engine: address }: CacheEntry): Promise<boolean> {
  const engine = new Engine(address);
  if (!(await removeImage(engine, cachedImage(name))) && (await describeImage(engine, cachedImage(name)))) return false;
  await rm(cacheFolder(name), { recursive: true, force: true });
  return true;
}

/** A rebuilt tool image keeps its name, so the entries that were made on the old one would still match. */
export async function retireEntriesOn(toolImage: string): Promise<void> {
  for (const { usedAt: _, ...entry } of await listEntries()) {
    if (entry.toolImage === toolImage && !(await removeEntry(entry))) await writeEntry({ ...entry, shapeKey: "" });
  }
}

export function writeEntry(entry: CacheEntry): Promise<void> {
  return writePrivateJson(entryPath(entry.name), entry);
}

export function holdsSecrets({ placements }: Shape): boolean {
  return placements.some(({ scope }) => scope.includeSecrets);
}

/** The entries that no longer fit, given the most recently used first. The first always does. */
export function overflow<T extends Pick<CacheEntry, "bytes">>(entries: readonly T[]): T[] {
  let total = 0;
  return entries.filter(({ bytes }, index) => {
    total += bytes;
    return index > 0 && (total > MOST_BYTES || index >= MOST_ENTRIES);
  });
}

export function objectFolder(name: string, repositoryIndex: number): string {
  return join(cacheFolder(name), `objects-${repositoryIndex + 1}`);
}

export function heldBy({ name, repositories }: CacheEntry): CachedCommit[] {
  return repositories.map(({ innerCommit, shallow }, index) => ({
    innerCommit,
    shallow,
    store: objectFolder(name, index),
  }));
}

/** Whether a new image would save the next sandbox more time than it costs in space. */
export async function isWorthFilling(
  { shape, entry }: { shape: Shape; entry?: CacheEntry },
  fileCount: number,
): Promise<boolean> {
  // A CI machine is usually thrown away before a second run. Where it is not, `patchlab warm` fills the cache.
  if (process.env.CI || holdsSecrets(shape)) return false;
  if (!entry) return shape.plan.setup.length > 0 || fileCount >= MANY_FILES;
  const drifts = shape.placements.map(({ root }, index) =>
    diffTrees(new Git(root), entry.repositories[index]?.head ?? "", "HEAD"),
  );
  return (await Promise.all(drifts)).flat().length >= MANY_FILES;
}
