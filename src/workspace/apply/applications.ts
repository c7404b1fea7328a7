// Which of the agent's work the host already has. The user may have undone an earlier `apply`, or merged by hand.

import * as v from "valibot";
import type { Parsed } from "../../support/schemas.ts";
import type { Git } from "../git/git.ts";
import { collidesWith, splitRecords, toText } from "../git/paths.ts";
import { diffTrees } from "../git/trees.ts";
import { type LocalChange, localChanges, treeWith } from "../working-tree.ts";
import { mergeTrees } from "./merge.ts";

/** The record of one `apply`. */
export const Application = v.object({
  /** The work that the host then has: the agent's tip, or a commit in the store with only some of its files. */
  tip: v.string(),
  /** HEAD afterwards. */
  head: v.string(),
  outcome: v.picklist(["committed", "uncommitted", "conflicts"]),
  /** The host's files before and after, as trees. */
  before: v.string(),
  after: v.string(),
});
export type Application = Parsed<typeof Application>;

export interface HostState {
  readonly head: string;
  readonly changes: readonly LocalChange[];
  /** HEAD with the user's edits, and those untracked files that the agent's work touches. */
  readonly tree: string;
}

export async function readHostState(git: Git, baseline: string, tips: readonly string[]): Promise<HostState> {
  const [head, changes, ...work] = await Promise.all([
    git.text(["rev-parse", "HEAD"]),
    localChanges(git),
    ...[...new Set(tips)].map((tip) => diffTrees(git, baseline, tip)),
  ]);
  const isTouched = collidesWith(work.flat().map(({ path }) => path));
  const relevant = changes.filter(({ kind, path }) => kind !== "untracked" || isTouched(path));
  return { head, changes, tree: await treeWith(git, head, relevant) };
}

export interface Progress {
  /** The commit up to which the host has the agent's work. */
  readonly base: string;
  /** The `apply` that brought it, if one did. */
  readonly application?: Application;
  /** False when a later apply left conflicts, which the user may have resolved or given up. It does not count. */
  readonly isCertain: boolean;
}

export async function findProgress(
  git: Git,
  host: HostState,
  work: { readonly baseline: string; readonly tip: string; readonly applications: readonly Application[] },
): Promise<Progress> {
  let progress: Progress = { base: work.baseline, isCertain: true };
  for (const application of work.applications.toReversed()) {
    const standing = await standingOf(git, host, application);
    if (standing === "unclear") progress = { ...progress, isCertain: false };
    if (standing !== "holds") continue;
    progress = { ...progress, base: application.tip, application };
    break;
  }
  const merged = (await git.attempt(["merge-base", host.head, work.tip])).stdout.toString().trim();
  const isFurther = merged !== "" && merged !== progress.base && (await git.isAncestor(progress.base, merged));
  return isFurther ? { base: merged, isCertain: true } : progress;
}

/** The files that still have the marks of a conflict that an apply left. */
export async function findConflictMarks(
  git: Git,
  host: HostState,
  work: { readonly baseline: string; readonly applications: readonly Application[] },
): Promise<string[]> {
  if (!work.applications.some(({ outcome }) => outcome === "conflicts")) return [];
  const search = ["diff-tree", "-r", "-z", "--name-only", "-G^<<<<<<< yours(\r?$|:|-(0-)?g[0-9a-f]{40})"];
  return splitRecords(await git.bytes([...search, work.baseline, host.tree])).map(toText);
}

/** Marks the place in HEAD's reflog at which conflicts were staged. */
export function conflictsReflogMessage({ after }: Application): string {
  return `patchlab apply: conflicts in ${after}`;
}

async function standingOf(
  git: Git,
  host: HostState,
  application: Application,
): Promise<"holds" | "unclear" | "undone"> {
  const { head, outcome, before, after } = application;
  const isOnSameHistory = await git.isAncestor(head, host.head);
  if (isOnSameHistory && outcome === "committed") return "holds";

  // An earlier release kept no ref to these, so `git gc` may have taken them.
  if (!(await git.succeeds(["rev-list", "--quiet", "--objects", before, after, `^${host.tree}`]))) return "undone";

  // Applying it again shows what is missing. A conflict is a file that the user has since changed in the same lines.
  const again = await mergeTrees(git, before, host.tree, after);
  const [written, missing] = await Promise.all([diffTrees(git, before, after), diffTrees(git, host.tree, again.tree)]);
  const isConflicted = collidesWith(again.conflicts);
  if (missing.some(({ path }) => !isConflicted(path))) return "undone";
  if (again.isClean || written.some(({ path }) => !isConflicted(path))) return "holds";
  const sinceHead = new Set((await diffTrees(git, head, host.tree)).map(({ path }) => path));
  if (!isOnSameHistory || !written.some(({ path }) => sinceHead.has(path))) return "undone";
  return standingByReflog(git, application);
}

/** git commits nothing while conflicts are staged. So a commit that follows has resolved them, and a reset has not. */
async function standingByReflog(git: Git, application: Application): Promise<"holds" | "unclear" | "undone"> {
  const entries = await git.lines(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"]);
  const at = entries.findIndex((entry) => entry.endsWith(conflictsReflogMessage(application)));
  const [commit = "", action] = entries[at - 1]?.split(" ") ?? [];
  if (action === "reset:") return "undone";
  return action === "commit:" && (await git.isAncestor(commit, "HEAD")) ? "holds" : "unclear";
}
