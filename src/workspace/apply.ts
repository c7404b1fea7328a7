import { type Application, findProgress, type HostState, type Progress, readHostState } from "./applications.ts";
import { branchName, isKeptElsewhere } from "./branches.ts";
import type { Git } from "./git.ts";
import { recordConflicts, requireSettledHost, writeFiles } from "./host-files.ts";
import { mergeTrees, replayCommits } from "./merge.ts";
import { requireNothingInTheWay } from "./obstacles.ts";
import { diffStat } from "./patch.ts";
import { collidesWith, toText } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { diffTrees } from "./trees.ts";

export type ApplyMode = "commits" | "merge" | "squash";

export interface AgentWork {
  readonly id: string;
  readonly baseline: string;
  readonly tip: string;
  readonly applications: readonly Application[];
}

export interface ApplyPlan {
  /** What `carryOut` leaves behind. */
  readonly application: Application;
  readonly stat: string;
  /** The commits that are added to the current branch. */
  readonly commitCount: number;
  /** Set when the agent's commits could not be repeated one by one. */
  readonly squashedInstead: boolean;
  /** Files in which the user has uncommitted edits too. */
  readonly sharedFiles: readonly string[];
  readonly conflicts: readonly string[];
  /** Whether the conflicts are in the index too, as after `git merge`. */
  readonly stagesConflicts: boolean;
  carryOut(): Promise<void>;
}

/** Works out how to bring the agent's work, and nothing else, to the host. Returns nothing when it is all there. */
export async function planApply(
  repository: Repository,
  work: AgentWork,
  mode: ApplyMode,
): Promise<ApplyPlan | undefined> {
  const git = await repository.committer();
  await requireSettledHost(git, work.id);
  const { host, base } = await locate(git, work);
  const [ontoHead, ontoFiles, changed] = await Promise.all([
    mergeTrees(git, base, host.head, work.tip),
    mergeTrees(git, base, host.tree, work.tip),
    diffTrees(git, base, work.tip),
  ]);
  if (ontoFiles.isClean && ontoFiles.tree === host.tree) return undefined;

  const written = await diffTrees(git, host.tree, ontoFiles.tree);
  await requireNothingInTheWay(git, host.tree, ontoFiles.tree);
  const isTouched = collidesWith([...changed, ...written].map(({ path }) => path));
  const sharedFiles = host.changes.filter(({ path }) => isTouched(path)).map(({ path }) => toText(path));
  const common = { sharedFiles, stat: await diffStat(git, host.tree, ontoFiles.tree) };
  const states = { tip: work.tip, before: host.tree, after: ontoFiles.tree };

  if (sharedFiles.length > 0 || !ontoHead.isClean) {
    // Giving up a merge resets the index, so it is used only when it holds nothing of the user's.
    const stagesConflicts =
      sharedFiles.length === 0 && (await git.succeeds(["diff-index", "--cached", "--quiet", host.head]));
    return {
      ...common,
      application: { ...states, head: host.head, outcome: ontoFiles.isClean ? "uncommitted" : "conflicts" },
      commitCount: 0,
      squashedInstead: false,
      conflicts: ontoFiles.conflicts.map(toText),
      stagesConflicts,
      async carryOut() {
        await writeFiles(git, host.tree, ontoFiles.tree);
        if (stagesConflicts) await recordConflicts(repository, host, ontoFiles, written, work.tip);
      },
    };
  }

  const { commit, squashedInstead } = await buildCommits(git, { ...work, base }, host.head, ontoHead.tree, mode);
  return {
    ...common,
    application: { ...states, head: commit, outcome: "committed" },
    commitCount: Number(await git.text(["rev-list", "--count", commit, `^${host.head}`])),
    squashedInstead,
    conflicts: [],
    stagesConflicts: false,
    async carryOut() {
      await repository.publish(commit, [host.head, work.tip]);
      const flags = ["--ff-only", "--quiet", "--no-autostash", "--no-verify-signatures", "--no-squash"];
      await repository.host.text(["merge", ...flags, commit], { env: { GIT_REFLOG_ACTION: "patchlab apply" } });
    },
  };
}

/** Whether deleting the sandbox's branch would lose any of the agent's work. */
export async function isUnapplied(repository: Repository, work: AgentWork): Promise<boolean> {
  if (work.tip === work.baseline) return false;
  const git = await repository.committer();
  const committed = work.applications.filter(({ tip, outcome }) => tip === work.tip && outcome === "committed");
  for (const commit of [work.tip, ...committed.map(({ head }) => head)]) {
    if (await isKeptElsewhere(git, work.id, commit)) return false;
  }
  if (!(await git.succeeds(["rev-parse", "--verify", "HEAD"]))) return true;
  const { host, base, application, isCertain } = await locate(git, work);
  if (!isCertain) return true;
  if (application?.outcome === "conflicts" && application.head === host.head) return true;
  const merge = await mergeTrees(git, base, host.tree, work.tip);
  return !merge.isClean || merge.tree !== host.tree;
}

async function locate(git: Git, work: AgentWork): Promise<{ host: HostState } & Progress> {
  const host = await readHostState(git, work.baseline, [work.tip, ...work.applications.map(({ tip }) => tip)]);
  return { host, ...(await findProgress(git, host, work)) };
}

async function buildCommits(
  git: Git,
  { id, base, tip }: AgentWork & { base: string },
  head: string,
  tree: string,
  mode: ApplyMode,
): Promise<{ commit: string; squashedInstead: boolean }> {
  const merge = async (side: string): Promise<string> =>
    mode === "merge" ? git.commitTree(tree, [head, side], `Merge branch '${branchName(id)}'\n`) : side;
  // The agent's own commits can be used when all below them, the snapshot included, is in HEAD's history.
  const isBelowBoth = (await git.isAncestor(base, head)) && (await git.isAncestor(base, tip));
  if (isBelowBoth && (mode === "merge" || (mode === "commits" && base === head))) {
    return { commit: await merge(tip), squashedInstead: false };
  }
  const replayed = mode === "squash" ? undefined : await replayCommits(git, base, tip, head);
  if (replayed && (await git.treeOf(replayed)) === tree)
    return { commit: await merge(replayed), squashedInstead: false };

  const subjects = await git.lines(["log", "--reverse", "--no-show-signature", "--format=%s", tip, `^${base}`]);
  const message = subjects.length === 1 ? subjects : [`Apply ${branchName(id)}`, "", ...subjects.map((s) => `- ${s}`)];
  const squashed = await git.commitTree(tree, [head], `${message.join("\n")}\n`);
  return { commit: await merge(squashed), squashedInstead: mode !== "squash" };
}
