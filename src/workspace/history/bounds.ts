// How much history a sandbox gets. The bounds count things, not time, so the same repository gives the same history.

import type { Git } from "../git/git.ts";
import { type Entry, isBlob } from "../git/trees.ts";
import { type GraphCommit, type Link, listLinks } from "./graph.ts";
import type { Ref } from "./refs.ts";

export interface Bounds {
  readonly commits: number;
  /** A commit costs more in a larger tree, so commits times files are bounded too. */
  readonly commitsTimesFiles: number;
  /** Of the old versions of files, as git stores them. */
  readonly bytes: number;
  readonly tags: number;
}

export const BOUNDS: Bounds = { commits: 10_000, commitsTimesFiles: 20_000_000, bytes: 100 * 1024 ** 2, tags: 1000 };

interface Wanted {
  readonly tip: string;
  readonly fileCount: number;
  readonly branches: readonly Ref[];
  readonly tags: readonly Ref[];
}

/** The tip's newest commits, then those that only the branches have. */
export async function recentLinks(git: Git, wanted: Wanted, bounds: Bounds): Promise<Link[]> {
  const { tip, fileCount, branches, tags } = wanted;
  const most = Math.min(bounds.commits, Math.ceil(bounds.commitsTimesFiles / Math.max(1, fileCount)));
  const others = branches.map(({ commit }) => commit).filter((commit) => commit !== tip);
  const [own, ofBranches] = await Promise.all([
    listLinks(git, [tip], tags.length > 0 ? bounds.commits : most),
    others.length > 0 ? listLinks(git, [...others, `^${tip}`], most) : [],
  ]);
  // `git describe` needs the latest tag.
  const tagged = new Set(tags.map(({ commit }) => commit));
  const untilTag = own.findIndex(([id]) => tagged.has(id));
  return [...own.slice(0, Math.max(most, untilTag)), ...ofBranches];
}

/** How many commits from the start of `graph` can keep their parents. Only files that are `sent` count. */
export async function countAffordable(
  git: Git,
  graph: readonly GraphCommit[],
  isSent: (file: Entry) => boolean,
  bounds: Bounds,
): Promise<number> {
  const firstNeededBy = new Map<string, number>();
  for (const [index, { changes }] of graph.entries()) {
    for (const file of changes.flatMap((change) => [change.before, change]))
      if (isBlob(file) && !firstNeededBy.has(file.oid) && isSent(file)) firstNeededBy.set(file.oid, index);
  }
  if (firstNeededBy.size === 0) return graph.length;
  const input = `${[...firstNeededBy.keys()].join("\n")}\n`;
  const sizes = await git.lines(["cat-file", "--buffer", "--batch-check=%(objectsize:disk)"], { input });
  let total = 0;
  for (const [position, index] of [...firstNeededBy.values()].entries()) {
    total += Number(sizes[position]);
    if (Number.isNaN(total)) throw new Error("git lacks an old version of a file");
    if (total > bounds.bytes) return index;
  }
  return graph.length;
}
