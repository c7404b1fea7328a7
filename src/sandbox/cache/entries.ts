// Images that already hold a repository's checkout and dependencies. Each has a folder here:
// `entry.json`, and the objects of its commits that the repository lacks.

import { readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import type { Engines } from "../../engine/engine.ts";
import { EngineAddress } from "../../engine/engine.ts";
import { unlessMissing } from "../../support/files.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { Git } from "../../workspace/git/git.ts";
import { diffTrees } from "../../workspace/git/trees.ts";
import type { CachedCommit } from "../../workspace/transfer.ts";
import type { CacheKey } from "./key.ts";
import { hashCacheKey, holdsSecrets } from "./key.ts";

const MOST_BYTES = 10 * 1024 ** 3;
const MOST_ENTRIES = 12;
/** Fewer are checked out about as fast as a container starts. */
const MANY_FILES = 1000;

export const CacheEntry = v.object({
  formatVersion: v.literal(1),
  name: v.string(),
  engine: EngineAddress,
  toolImage: v.string(),
  /** The hash of its `CacheKey`. Empty once the entry serves no sandbox, and only waits to be removed. */
  shapeKey: v.string(),
  contentKey: v.string(),
  bytes: v.number(),
  repositories: v.array(v.object({ head: v.string(), innerCommit: v.string(), shallow: Texts })),
});
export type CacheEntry = Parsed<typeof CacheEntry>;

export function cacheFolder(name = ""): string {
  return join(stateFolder(), "cache/warm", name);
}

function entryPath(name: string): string {
  return join(cacheFolder(name), "entry.json");
}

export function cachedImage(name: string): string {
  return `patchlab-warm:${name}`;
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
export async function findEntries(key: CacheKey, heads: readonly string[]): Promise<CacheEntry[]> {
  const hash = hashCacheKey(key);
  const fits = async ({ repositories }: CacheEntry): Promise<boolean> => {
    const checks = repositories.map(({ head }, index) => {
      const [root = "", current = ""] = [key.placements[index]?.root, heads[index]];
      return head === current || new Git(root).isAncestor(head, current);
    });
    return (await Promise.all(checks)).every(Boolean);
  };
  const candidates = (await listEntries()).filter((entry) => entry.shapeKey === hash);
  const verdicts = await Promise.all(candidates.map(fits));
  return candidates.filter((_, index) => verdicts[index]);
}

export async function markUsed({ name }: CacheEntry): Promise<void> {
  await unlessMissing(utimes(entryPath(name), new Date(), new Date()));
}

/** False while a container runs on its image. */
export async function removeEntry(engines: Engines, { name, engine }: CacheEntry): Promise<boolean> {
  const { images } = engines.open(engine);
  if (!(await images.remove(cachedImage(name))) && (await images.has(cachedImage(name)))) return false;
  await rm(cacheFolder(name), { recursive: true, force: true });
  return true;
}

/** A rebuilt tool image keeps its name, so the entries that were made on the old one would still match. */
export async function retireEntriesOn(engines: Engines, toolImage: string): Promise<void> {
  for (const { usedAt: _, ...entry } of await listEntries()) {
    if (entry.toolImage !== toolImage) continue;
    if (!(await removeEntry(engines, entry))) await writeEntry({ ...entry, shapeKey: "" });
  }
}

export function writeEntry(entry: CacheEntry): Promise<void> {
  return writePrivateJson(entryPath(entry.name), entry);
}

/** The entries that no longer fit, given the most recently used first. The first always does. */
export function overflow<T extends Pick<CacheEntry, "bytes">>(entries: readonly T[]): T[] {
  let total = 0;
  return entries.filter(({ bytes }, index) => {
    total += bytes;
    return index > 0 && (total > MOST_BYTES || index >= MOST_ENTRIES);
  });
}

export function cachedObjects(name: string, repositoryIndex: number): string {
  return join(cacheFolder(name), `objects-${repositoryIndex + 1}`);
}

export function cachedCommits({ name, repositories }: CacheEntry): CachedCommit[] {
  return repositories.map(({ innerCommit, shallow }, index) => ({
    innerCommit,
    shallow,
    store: cachedObjects(name, index),
  }));
}

/** Whether a new image would save the next sandbox more time than it costs in space. */
export async function isWorthCaching(
  key: CacheKey,
  entry: CacheEntry | undefined,
  fileCount: number,
): Promise<boolean> {
  // A CI machine is usually thrown away before a second run. Where it is not, `patchlab warm` fills the cache.
  if (process.env.CI || holdsSecrets(key)) return false;
  if (!entry) return key.plan.setup.length > 0 || fileCount >= MANY_FILES;
  const drifts = key.placements.map(({ root }, index) =>
    diffTrees(new Git(root), entry.repositories[index]?.head ?? "", "HEAD"),
  );
  return (await Promise.all(drifts)).flat().length >= MANY_FILES;
}
