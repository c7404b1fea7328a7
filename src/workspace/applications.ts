// Which of the agent's work the host already has. The user may have undone an earlier `apply`, or merged by hand.
import type { Git } from "./git.ts";
import { mergeTrees } from "./merge.ts";
import { collidesWith } from "./paths.ts";
import { diffTrees } from "./trees.ts";
import { type LocalChange, localChanges, treeWith } from "./working-tree.ts";

/** The record of one `apply`. */
export interface Application {
  readonly tip: string;
  /** HEAD afterwards. */
  readonly head: string;
  readonly outcome: "committed" | "uncommitted" | "conflicts";
  /** The host's files before and after, as trees. */
  readonly before: string;
  readonly after: string;
}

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
}

export async function findProgress(
  git: Git,
  host: HostState,
  work: { readonly baseline: string; readonly tip: string; readonly applications: readonly Application[] },
): Promise<Progress> {
  let progress: Progress = { base: work.baseline };
  for (const application of work.applications.toReversed()) {
    if (!(await stillHolds(git, host, application))) continue;
    progress = { base: application.tip, application };
    break;
  }
  const merged = (await git.attempt(["merge-base", host.head, work.tip])).stdout.toString().trim();
  const isFurther = merged !== "" && merged !== progress.base && (await git.isAncestor(progress.base, merged));
  return isFurther ? { base: merged } : progress;
}

async function stillHolds(git: Git, host: HostState, { head, outcome, before, after }: Application): Promise<boolean> {
  if (!(await git.isAncestor(head, host.head))) {
    // Rebased, amended or reset: judge by content.
    const again = await mergeTrees(git, before, host.tree, after);
    return again.isClean && again.tree === host.tree;
  }
  if (outcome === "committed") return true;
  const [written, changedSince] = await Promise.all([diffTrees(git, before, after), diffTrees(git, before, host.tree)]);
  const stillDiffers = collidesWith(changedSince.map(({ path }) => path));
  return written.some(({ path }) => stillDiffers(path));
}
