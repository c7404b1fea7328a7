// The agent's commits, cut down to what a destination lacks and the user wants.

import { UsageError } from "../../support/errors.ts";
import { type Commit, parseCommit, writeCommit } from "../git/commits.ts";
import { editTree } from "../git/edit-tree.ts";
import type { Git } from "../git/git.ts";
import { readObjects } from "../git/objects.ts";
import { type GitPath, splitRecords } from "../git/paths.ts";
import { diffCommits, type Entry } from "../git/trees.ts";

/** As git takes them, from the repository's root. None stands for every file. */
export type Pathspecs = readonly string[];

export interface Pending {
  /** It grows from the base, and its commits hold nothing else. */
  readonly tip: string;
  /** The agent's own tip when that is all of the work, or else `tip`. The next base. */
  readonly reaches: string;
}

/** `base` is the work that the destination has, which may be only some of the files of a commit. */
export async function findPending(git: Git, base: string, tip: string, only: Pathspecs = []): Promise<Pending> {
  if (only.length === 0 && (await git.isAncestor(base, tip))) return { tip, reaches: tip };
  const wanted = await changedPaths(git, base, tip, only);
  const narrowed = await narrowCommits(git, base, tip, new Set(wanted));
  const isWhole = (await git.treeOf(narrowed)) === (await git.treeOf(tip));
  return { tip: narrowed, reaches: isWhole ? tip : narrowed };
}

/** As with git, a path that matches nothing is taken for a slip. */
export async function requireMatches(git: Git, from: string, to: string, only: Pathspecs): Promise<void> {
  for (const pattern of only) {
    if ((await changedPaths(git, from, to, [pattern])).length > 0) continue;
    throw new UsageError(`${pattern} matches none of the agent's changes`, "See them with: patchlab diff --stat");
  }
}

async function changedPaths(git: Git, from: string, to: string, only: Pathspecs): Promise<GitPath[]> {
  const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--", ...only];
  return splitRecords(await git.bytes(args));
}

async function narrowCommits(git: Git, base: string, tip: string, wanted: ReadonlySet<GitPath>): Promise<string> {
  const ids = await git.lines(["rev-list", "--first-parent", "--reverse", tip, `^${base}`]);
  // The agent has only dropped commits.
  if (ids.length === 0) ids.push(await git.commitTree(`${tip}^{tree}`, [], `Go back to commit ${tip.slice(0, 12)}\n`));
  const changesOf = await lastingChanges(git, base, ids, wanted);
  const commits = new Map<string, Commit>();
  await readObjects(git, ids, ({ name, content }) => commits.set(name, parseCommit(content.toString("latin1"))));

  let head = base;
  let previous: readonly Entry[] = [];
  for (const [id, commit] of commits) {
    const changes = changesOf.get(id) ?? [];
    if (Bun.deepEquals(changes, previous)) continue;
    head = await writeCommit(git, { ...commit, tree: await editTree(git, base, changes), parents: [head] });
    previous = changes;
  }
  return head;
}

/** A file's versions before the one that `base` has are left out, so that no commit takes it back in time. */
async function lastingChanges(
  git: Git,
  base: string,
  ids: readonly string[],
  wanted: ReadonlySet<GitPath>,
): Promise<Map<string, Entry[]>> {
  const changesOf = await diffCommits(git, base, ids);
  let lasting = wanted;
  for (const id of ids.toReversed()) {
    const changes = (changesOf.get(id) ?? []).filter(({ path }) => lasting.has(path));
    changesOf.set(id, changes);
    lasting = new Set(changes.map(({ path }) => path));
  }
  return changesOf;
}
