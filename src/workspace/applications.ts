// Which of the agent's work the host already has. The user may have undone an earlier `apply`, or merged by hand.
import * as v from "valibot";
import type { Parsed } from "../support/schemas.ts";
import type { Git } from "./git.ts";
import { mergeTrees } from "./merge.ts";
import { collidesWith } from "./paths.ts";
import { diffTrees } from "./trees.ts";
import { type LocalChange, localChanges, treeWith } from "./working-tree.ts";

/** The record of one `apply`. */
export const Application = v.object({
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
  /** False when the host's files differ from that apply's result in a way that may or may not be built on it. */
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
    if (standing === "undone") continue;
    progress = { base: application.tip, application, isCertain: standing === "holds" };
    break;
  }
  const merged = (await git.attempt(["merge-base", host.head, work.tip])).stdout.toString().trim();
  const isFurther = merged !== "" && merged !== progress.base && (await git.isAncestor(progress.base, merged));
  return isFurther ? { base: merged, isCertain: true } : progress;
}

async function standingOf(
  git: Git,
  host: HostState,
  application: Application,
): Promise<"holds" | "unclear" | "undone"> {
  const { head, outcome, before, after } = application;
  const isOnSameHistory = await git.isAncestor(head, host.head);
  if (isOnSameHistory && outcome === "committed") return "holds";

  // Applying it again shows what is missing. A conflict is a file that the user has since changed in the same lines.
  const again = await mergeTrees(git, before, host.tree, after);
  const [written, missing] = await Promise.all([diffTrees(git, before, after), diffTrees(git, host.tree, again.tree)]);
  const isConflicted = collidesWith(again.conflicts);
  if (missing.some(({ path }) => !isConflicted(path))) return "undone";
  if (again.isClean || written.some(({ path }) => !isConflicted(path))) return "holds";
  const sinceHead = new Set((await diffTrees(git, head, host.tree)).map(({ path }) => path));
  return isOnSameHistory && written.some(({ path }) => sinceHead.has(path)) ? "unclear" : "undone";
}
