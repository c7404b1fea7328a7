// Works out, on the host, where a sandbox stands after an update. Nothing that a sandbox depends on changes here.

import { PatchlabError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import { type Application, findConflictMarks, findProgress } from "../apply/applications.ts";
import { listBranches } from "../branches.ts";
import type { CollectionCache } from "../collect/cache.ts";
import { readCache } from "../collect/cache.ts";
import type { Work } from "../collect/collect.ts";
import { asFiltered } from "../collect/filters.ts";
import type { Origin } from "../collect/translate.ts";
import { filtersIn } from "../git/attributes.ts";
import { editTree } from "../git/edit-tree.ts";
import type { GitPath } from "../git/paths.ts";
import { diffTrees } from "../git/trees.ts";
import { authoredBy, type Repository } from "../repository.ts";
import { Scratch } from "../scratch.ts";
import type { Snapshot, SnapshotOptions } from "../snapshot/snapshot.ts";
import { type Baseline, startingPoint, takeSnapshot } from "../snapshot/snapshot.ts";
import type { Replayed } from "./replay.ts";
import { Replayer } from "./replay.ts";
import type { UserCommits } from "./user-commits.ts";
import { readUserCommits } from "./user-commits.ts";

export interface UpdateRequest extends Origin, Pick<SnapshotOptions, "bounds"> {
  readonly id: string;
  readonly work: Work;
  readonly applications: readonly Application[];
  /** The commit that the user has checked out. Without it, the baseline stays. */
  readonly head?: string;
}

export interface Update {
  readonly baseline: Baseline;
  /** Absent when the baseline stays. */
  readonly snapshot?: Snapshot;
  /** The commit up to which the host had the work already. What followed it is now on the new baseline. */
  readonly base: string;
  readonly innerTip: string;
  readonly userCommits: readonly UserCommits[];
  /** The files that change in the container. */
  readonly changed: readonly GitPath[];
  readonly conflicts: readonly GitPath[];
}

/** Returns nothing when the sandbox lacks nothing. Collect first. */
export async function planUpdate(repository: Repository, request: UpdateRequest): Promise<Update | undefined> {
  const { id, baseline: old, work } = request;
  const [snapshot, branches] = await Promise.all([
    snapshotIfNew(repository, request),
    listBranches(repository.host, id),
  ]);
  const theirs = branches.filter(({ holdsUserCommits }) => holdsUserCommits);
  if (!snapshot && theirs.length === 0) return undefined;

  await using scratch = await Scratch.open(repository);
  const [replayer, cache] = await Promise.all([Replayer.open(scratch, request), readCache(repository, old)]);
  const next = snapshot?.baseline ?? old;
  const userCommits: UserCommits[] = [];
  const conflicts: GitPath[] = [];
  let innerTip = work.innerTip;
  const goOnWith = (replayed: Replayed): void => {
    innerTip = replayed.tip;
    conflicts.push(...replayed.conflicts);
  };
  for (const branch of theirs) {
    const commits = await readUserCommits(scratch, request, branch, { workTip: work.tip, head: next.commit });
    userCommits.push(commits);
    goOnWith(await replayer.replay(commits.series, innerTip));
  }
  const base = snapshot ? await findAppliedBase(scratch, cache, request, next) : old.innerCommit;
  goOnWith(await replayer.rebase(innerTip, { base, onto: next.innerCommit }));

  await scratch.keep([innerTip, base], [old.innerCommit, next.innerCommit, work.innerTip]);
  const filtered = [
    ...(old.filtered ?? []),
    ...(await findCopiesOfFiltered(scratch, cache, old)),
    ...userCommits.flatMap((commits) => commits.filtered),
  ];
  const baseline: Baseline = {
    ...next,
    // The container keeps its old history too.
    shallow: [...new Set([...old.shallow, ...next.shallow])],
    filtered: [...new Set(filtered)],
    hasMetConflicts: old.hasMetConflicts || conflicts.length > 0,
  };
  const changed = (await diffTrees(repository.git, work.innerTip, innerTip)).map(({ path }) => path);
  return { baseline, snapshot, base, innerTip, userCommits, changed, conflicts: [...new Set(conflicts)] };
}

async function snapshotIfNew(repository: Repository, request: UpdateRequest): Promise<Snapshot | undefined> {
  const { head, scope, bounds, baseline: old } = request;
  if (!head) return undefined;
  const { git } = repository;
  const [snapshot, start] = await Promise.all([
    takeSnapshot(repository, head, scope, { bounds }),
    startingPoint(git, old),
  ]);
  const treesOf = ({ commit, innerCommit }: Baseline): Promise<string> =>
    git.text(["rev-parse", `${commit}^{tree}`, `${innerCommit}^{tree}`]);
  const isSame = start.head === head && (await treesOf(old)) === (await treesOf(snapshot.baseline));
  return isSame ? undefined : snapshot;
}

/** In the container's history, all of the work that the host has. Merging from there respects what the user did to it. */
async function findAppliedBase(
  scratch: Scratch,
  cache: CollectionCache,
  request: UpdateRequest,
  next: Baseline,
): Promise<string> {
  const { repository } = scratch;
  const { baseline, work, applications, head = next.commit } = request;
  const git = scratch.git.with(authoredBy(await repository.identity()));
  const host = { head, changes: [], tree: await git.treeOf(next.commit) };
  const onBranch = { baseline: baseline.commit, tip: work.tip, applications };
  const [{ base }, marked] = await Promise.all([
    findProgress(git, host, onBranch),
    findConflictMarks(git, host, onBranch),
  ]);
  if (marked.length > 0) {
    throw new PatchlabError(`${repository.root} has unresolved conflicts in ${nameList(marked)}`, {
      hints: ["Resolve the marked lines, or take that apply back, first"],
    });
  }
  if (base === baseline.commit) return baseline.innerCommit;

  // `base` is a commit of the branch, or adds some of the work's files to one. It lacks what was refused.
  const [onBoth, changes] = await Promise.all([
    git.text(["merge-base", base, work.tip]),
    diffTrees(git, baseline.commit, base),
  ]);
  const inner =
    onBoth === baseline.commit
      ? undefined
      : Object.keys(cache.translated).findLast((id) => cache.translated[id] === onBoth);
  const parent = inner ?? baseline.innerCommit;
  const inputOf = new Map(cleanedFiles(cache).map(({ path, input, output }) => [`${output} ${path}`, input]));
  const unfiltered = changes.map((change) => ({
    ...change,
    oid: inputOf.get(`${change.oid} ${change.path}`) ?? change.oid,
  }));
  const tree = await editTree(git, baseline.innerCommit, unfiltered);
  return tree === (await git.treeOf(parent)) ? parent : git.commitTree(tree, [parent], "Applied\n");
}

/** The agent's copies of filtered files, which the new baseline may no longer have. */
async function findCopiesOfFiltered({ git }: Scratch, cache: CollectionCache, old: Baseline): Promise<string[]> {
  const copies = cleanedFiles(cache).flatMap(({ path, input, output }) =>
    input === output ? { path, oid: input } : [],
  );
  return asFiltered(copies, await filtersIn(git, old.commit, copies));
}

function cleanedFiles({ cleaned }: CollectionCache): { path: GitPath; input: string; output: string }[] {
  return Object.entries(cleaned).map(([key, output]) => ({
    input: key.slice(0, output.length),
    path: key.slice(output.length + 1),
    output,
  }));
}
