// A part of a repository's history, with what each commit changes.

import type { Git } from "../git/git.ts";
import { type Change, diffPairs } from "../git/trees.ts";

/** A commit with its parents. */
export type Link = readonly [id: string, ...parents: string[]];

export interface GraphCommit {
  readonly id: string;
  /** None where the history begins, or is cut off. */
  readonly parents: readonly string[];
  /** From its first parent. Without one, from the tip: that is far shorter than a list of its files. */
  readonly changes: readonly Change[];
}

/** Newest first, so that any start of the list hangs together. */
export async function listLinks(git: Git, revisions: readonly string[], most: number): Promise<Link[]> {
  const lines = await git.lines(["rev-list", "--parents", `--max-count=${most}`, ...revisions, "--"]);
  return lines.map((line) => line.split(" ")).map(([id = "", ...parents]) => [id, ...parents]);
}

/**
 * The commits of `links`, then their other parents and the other `heads`, where the history is cut off.
 * `known` spares comparing commits again.
 */
export async function readGraph(
  git: Git,
  heads: readonly [tip: string, ...others: string[]],
  links: readonly Link[],
  known: readonly GraphCommit[] = [],
): Promise<GraphCommit[]> {
  const parentsOf = new Map(links.map(([id, ...parents]) => [id, parents]));
  for (const id of [...heads, ...links.flat()]) if (!parentsOf.has(id)) parentsOf.set(id, []);
  const usable = known.filter(({ id, parents }) => parents[0] === parentsOf.get(id)?.[0]);
  const knownChanges = new Map(usable.map(({ id, changes }) => [id, changes]));
  const unknown = [...parentsOf].filter(([id]) => !knownChanges.has(id));
  const changesOf = await diffPairs(
    git,
    unknown.map(([id, [parent = heads[0]]]) => [parent, id]),
  );
  return [...parentsOf].map(([id, parents]) => {
    const changes = knownChanges.get(id) ?? changesOf.get(id);
    // To take that for no change would let the commit in unchecked.
    if (!changes) throw new Error(`git could not read commit ${id}`);
    return { id, parents, changes };
  });
}

/** Each commit after its parents. Dates do not give that order, since clocks go wrong. */
export function parentsFirst(graph: readonly GraphCommit[]): GraphCommit[] {
  const waiting = new Map(graph.map((commit) => [commit.id, commit]));
  const ordered: GraphCommit[] = [];
  const path = graph.toReversed();
  for (let commit = path.at(-1); commit; commit = path.at(-1)) {
    const parent = commit.parents.map((id) => waiting.get(id)).find(Boolean);
    if (parent) path.push(parent);
    else {
      path.pop();
      if (waiting.delete(commit.id)) ordered.push(commit);
    }
  }
  return ordered;
}
