// What the agent started from and a branch of its work goes without: the user's own edits and commits.

import type { Git } from "../git/git.ts";
import { toText } from "../git/paths.ts";
import { type Change, diffTrees, isBlob, isEmptyBlob } from "../git/trees.ts";
import { startingPoint } from "../snapshot/snapshot.ts";

export interface LeftOut {
  /** The commit that the user had checked out. */
  readonly head: string;
  /** Files in which the user had uncommitted edits. */
  readonly edits: readonly Change[];
  /** Files that the user's commits changed. */
  readonly committed: readonly Change[];
  readonly commitCount: number;
}

export async function findLeftOut(git: Git, baseline: string, onto: string): Promise<LeftOut> {
  const { head } = await startingPoint(git, { commit: baseline });
  // A shallow clone may not show where they part.
  const fork = (await git.attempt(["merge-base", head, onto])).stdout.toString().trim() || head;
  const [differences, edits, committed, count] = await Promise.all([
    diffTrees(git, onto, baseline),
    diffTrees(git, head, baseline),
    diffTrees(git, fork, head),
    git.text(["rev-list", "--count", head, `^${fork}`]),
  ]);
  const differing = new Set(differences.map(({ path }) => path));
  const isLacking = ({ path }: Change): boolean => differing.has(path);
  return { head, edits: edits.filter(isLacking), committed: committed.filter(isLacking), commitCount: Number(count) };
}

/** The user's uncommitted files that are in the commits from `onto` to `commit`, under any name. */
export async function findCopiedEdits(git: Git, { edits }: LeftOut, onto: string, commit: string): Promise<string[]> {
  const files = edits.filter((edit) => isBlob(edit) && !isEmptyBlob(edit.oid));
  if (files.length === 0) return [];
  const query = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", commit, `^${onto}`];
  const objects = new Set(await git.lines(query));
  return files.filter(({ oid }) => objects.has(oid)).map(({ path }) => toText(path));
}
