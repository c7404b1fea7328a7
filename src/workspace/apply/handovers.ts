// The agent's work as commits for a branch of its own. Such a branch only grows, so others can commit to it too.

import * as v from "valibot";
import type { Parsed } from "../../support/schemas.ts";
import { branchName } from "../branches.ts";
import type { Git } from "../git/git.ts";
import { collidesWith, type GitPath, toText } from "../git/paths.ts";
import type { Change } from "../git/trees.ts";
import { diffTrees } from "../git/trees.ts";
import { diffStat } from "../patch.ts";
import type { Repository } from "../repository.ts";
import { findProgress } from "./applications.ts";
import { buildCommits, type CommitOptions, commitMaker } from "./commits.ts";
import { findCopiedEdits, findLeftOut, type LeftOut } from "./left-out.ts";
import { mergeTrees } from "./merge.ts";
import { findPending } from "./pending.ts";
import type { AgentWork } from "./plan.ts";
import { requireFiltered } from "./rules.ts";

/** The record of putting the agent's work on a branch of its own, here or in a pull request. */
export const Handover = v.object({
  kind: v.picklist(["branch", "pull request"]),
  branch: v.string(),
  /** The work lay between these two. */
  baseline: v.string(),
  tip: v.string(),
  /** What the branch was moved to. */
  commit: v.string(),
  /** Its files as they would be had nobody else committed to it. */
  ownTree: v.string(),
  /** It is recorded first, so that the next command knows the commit for ours if this one is killed. */
  isDone: v.boolean(),
});
export type Handover = Parsed<typeof Handover>;

export interface Destination {
  /** The commit that a new branch starts from. */
  readonly trunk: string;
  /** For a branch that has some of the work already: where it is now, and how it got that. */
  readonly existing?: { readonly head: string; readonly last: Handover };
}

/** With no `commitCount`, the branch has it all, and `commit` is where it is. */
export interface BranchCommits extends Pick<Handover, "tip" | "commit" | "ownTree"> {
  readonly kind: "commits";
  readonly commitCount: number;
  readonly stat: string;
  readonly squashedInstead: boolean;
}

/** The work builds on the user's edits or commits, or it conflicts with the trunk or with others' commits. */
export interface Misfit {
  readonly kind: "needs edits" | "needs commits" | "conflicts" | "conflicts with branch";
  readonly files: readonly string[];
}

interface Build {
  readonly repository: Repository;
  readonly git: Git;
  readonly work: AgentWork;
  readonly options: CommitOptions;
  readonly leftOut: LeftOut;
}

/** Of the handovers to a branch that is now at `head`, the latest whose commit is still on it. */
export async function findLastHandover(
  git: Git,
  handovers: readonly Handover[],
  head: string,
): Promise<Handover | undefined> {
  for (const handover of handovers.toReversed()) if (await git.isAncestor(handover.commit, head)) return handover;
  return undefined;
}

/** Writes only to the sandbox's store. */
export async function planHandover(
  repository: Repository,
  work: AgentWork,
  { trunk, existing }: Destination,
  options: CommitOptions,
): Promise<{ result: BranchCommits | Misfit; leftOut: LeftOut }> {
  const git = await repository.committer();
  const leftOut = await findLeftOut(git, work.baseline, trunk);
  const build = { repository, git, work, options, leftOut };
  if (!existing) return { result: await start(build, trunk), leftOut };
  const hasUsersCommits = await git.isAncestor(leftOut.head, existing.head);
  return {
    result: await extend(build, trunk, existing),
    leftOut: hasUsersCommits ? { ...leftOut, committed: [] } : leftOut,
  };
}

async function start(build: Build, trunk: string): Promise<BranchCommits | Misfit> {
  const { git, work } = build;
  const { base } = await findProgress(git, { head: trunk, tree: await git.treeOf(trunk), changes: [] }, work);
  return replay(build, base, trunk);
}

async function extend(
  build: Build,
  trunk: string,
  { head, last }: NonNullable<Destination["existing"]>,
): Promise<BranchCommits | Misfit> {
  const { git, work, leftOut } = build;
  const base = await workHandedOver(git, work, last);
  const added = base === undefined ? undefined : await replay(build, base, head);
  if (base !== undefined && added?.kind === "commits")
    return { ...added, ownTree: (await mergeTrees(git, base, last.ownTree, added.tip)).tree };
  if (!(await mayHaveAbsorbedWork(build, trunk, head, last))) return mergeTrunk(build, trunk, head, last);
  if (added?.kind === "needs edits") return added;
  if (added?.kind === "conflicts") return { ...added, kind: "conflicts with branch" };
  if (leftOut.committed.length > 0) return { kind: "needs commits", files: namesOf(leftOut.committed) };
  return { kind: "conflicts with branch", files: namesOf(await diffTrees(git, last.baseline, last.tip)) };
}

/**
 * Earlier work that has become part of a baseline is no longer the agent's. Unless the trunk has it, starting again
 * from the trunk would take it off the branch.
 */
async function mayHaveAbsorbedWork(
  { git, work, leftOut }: Build,
  trunk: string,
  head: string,
  last: Handover,
): Promise<boolean> {
  if (leftOut.commitCount > 0 && last.baseline !== work.baseline) return true;
  const shared = (await git.attempt(["merge-base", last.baseline, head])).stdout.toString().trim();
  return shared !== "" && !(await git.isAncestor(shared, trunk));
}

function namesOf(changes: readonly Change[]): string[] {
  return changes.map(({ path }) => toText(path));
}

/** As a commit on today's baseline. Nothing if that has moved on to conflict with it. */
async function workHandedOver(git: Git, { baseline }: AgentWork, last: Handover): Promise<string | undefined> {
  if (last.baseline === baseline) return last.tip;
  if (await git.isAncestor(last.commit, baseline)) return baseline;
  const { tree, isClean } = await mergeTrees(git, last.baseline, baseline, last.tip);
  return isClean ? git.commitTree(tree, [baseline], "The work that was handed over\n") : undefined;
}

/** One commit that brings the trunk, with the agent's work as it now is and with what others have added. */
async function mergeTrunk(build: Build, trunk: string, head: string, last: Handover): Promise<BranchCommits | Misfit> {
  const { repository, git, work, options } = build;
  const fresh = await start(build, trunk);
  if (fresh.kind !== "commits") return fresh;
  const { tree, isClean, conflicts } = await mergeTrees(git, last.ownTree, head, fresh.commit);
  if (!isClean) return { kind: "conflicts with branch", files: conflicts.map(toText) };
  const parents = (await git.isAncestor(trunk, head)) ? [head] : [head, trunk];
  const makeCommit = await commitMaker(repository, options);
  const commit = await makeCommit(git, tree, parents, `Bring ${branchName(work.id)} up to date\n`);
  return { ...fresh, commit, commitCount: 1, stat: await diffStat(git, head, commit), squashedInstead: false };
}

async function replay(build: Build, base: string, head: string): Promise<BranchCommits | Misfit> {
  const { repository, git, work, options, leftOut } = build;
  const { tip, reaches } = await findPending(git, base, work.tip, work.only);
  const { tree, isClean, conflicts } = await mergeTrees(git, base, head, tip);
  if (!isClean) return explainConflicts(leftOut, conflicts);
  await requireFiltered(git, { before: work.baseline, after: head }, await diffTrees(git, head, tree));
  const hasAll = tree === (await git.treeOf(head));
  const { commit, squashedInstead } = hasAll
    ? { commit: head, squashedInstead: false }
    : await buildCommits(repository, { id: work.id, base, tip, head, tree }, options);

  const copied = await findCopiedEdits(git, leftOut, head, commit);
  if (copied.length > 0 && options.mode === "squash") return { kind: "needs edits", files: copied };
  if (copied.length > 0) {
    // They may be only in a commit on the way.
    const squashed = await replay({ ...build, options: { ...options, mode: "squash" } }, base, head);
    return squashed.kind === "commits" ? { ...squashed, squashedInstead: true } : squashed;
  }
  return {
    kind: "commits",
    tip: reaches,
    commit,
    ownTree: tree,
    commitCount: Number(await git.text(["rev-list", "--count", commit, `^${head}`])),
    stat: await diffStat(git, head, commit),
    squashedInstead,
  };
}

function explainConflicts({ edits, committed }: LeftOut, conflicts: readonly GitPath[]): Misfit {
  const among = (changes: LeftOut["edits"]): string[] =>
    conflicts.filter(collidesWith(changes.map(({ path }) => path))).map(toText);
  if (among(edits).length > 0) return { kind: "needs edits", files: among(edits) };
  if (among(committed).length > 0) return { kind: "needs commits", files: among(committed) };
  return { kind: "conflicts", files: conflicts.map(toText) };
}
