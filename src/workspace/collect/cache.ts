// What earlier collections worked out, so that the next one costs only what is new. It is written in one step, after
// the objects that it names. Without it, a collection starts from the baseline.

import { rename } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { readText } from "../../support/files.ts";
import { type Parsed, Texts } from "../../support/schemas.ts";
import type { Repository } from "../repository.ts";
import type { Scratch } from "../scratch.ts";
import type { Baseline } from "../snapshot/snapshot.ts";

/** What became of one of the container's commits. The lists cover its ancestors too. */
const Screened = v.object({
  /** The commit that stands for it in the store. */
  kept: v.string(),
  /** The latest kept commit on the line of first parents that has no leak in its history. */
  safe: v.string(),
  leakedInto: Texts,
  redacted: Texts,
  rejected: Texts,
});
export type Screened = Parsed<typeof Screened>;

const Stored = v.object({
  formatVersion: v.literal(1),
  baseline: v.string(),
  /** An update can change this one alone, as when LFS content has been pulled. */
  innerBaseline: v.optional(v.string()),
  /** The hashes of the credentials that `innerTip` is known to be free of. */
  credentials: v.array(v.string()),
  innerTip: v.string(),
  /** A recent commit that both the container and the store have. */
  shared: v.string(),
  /** Only the commits that could not be kept as they were. */
  screened: v.record(v.string(), Screened),
  /** From the store's commits to the host's. */
  translated: v.record(v.string(), v.string()),
  /** The store's commits that have the marks of an update's conflict. */
  marked: v.optional(v.array(v.string()), () => []),
  /** From a blob and its path to the filter's output. */
  cleaned: v.record(v.string(), v.string()),
  /** The files in `innerTip` that their filter did not take. */
  unfiltered: v.array(v.object({ mode: v.string(), oid: v.string(), path: v.string() })),
});
export type CollectionCache = v.InferOutput<typeof Stored>;

export async function readCache(repository: Repository, { commit, innerCommit }: Baseline): Promise<CollectionCache> {
  const stored = v.safeParse(v.pipe(v.string(), v.parseJson(), Stored), await readText(cachePath(repository)));
  const cache = stored.success ? { innerBaseline: innerCommit, ...stored.output } : undefined;
  if (cache?.baseline === commit && cache.innerBaseline === innerCommit) return cache;
  return {
    formatVersion: 1,
    baseline: commit,
    innerBaseline: innerCommit,
    credentials: [],
    innerTip: innerCommit,
    shared: innerCommit,
    screened: {},
    translated: {},
    marked: [],
    cleaned: {},
    unfiltered: [],
  };
}

export async function writeCache(scratch: Scratch, cache: CollectionCache): Promise<void> {
  await rename(await scratch.writeFile(JSON.stringify(cache)), cachePath(scratch.repository));
}

function cachePath({ store }: Repository): string {
  return join(store, "collected.json");
}
