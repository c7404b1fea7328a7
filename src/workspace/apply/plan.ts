import { PatchlabError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import { branchName, isKeptElsewhere, keepApplication } from "../branches.ts";
import type { Git } from "../git/git.ts";
import { collidesWith, toText } from "../git/paths.ts";
import { ABSENT, diffTrees, indexRecords } from "../git/trees.ts";
import { diffStat } from "../patch.ts";
import type { Repository } from "../repository.ts";
import {
  type Application,
  conflictsReflogMessage,
  findConflictMarks,
  findProgress,
  type HostState,
  type Progress,
  readHostState,
} from "./applications.ts";
import type { CommitOptions } from "./commits.ts";
import { buildCommits } from "./commits.ts";
import { mergeTrees } from "./merge.ts";
import { requireNothingInTheWay } from "./obstacles.ts";
import type { Pathspecs } from "./pending.ts";
import { findPending } from "./pending.ts";
import { requireSettledHost } from "./readiness.ts";
import { requireFiltered, requireNoNewFilter } from "./rules.ts";
import type { Intent } from "./transaction.ts";
import { currentRef } from "./transaction.ts";

export interface AgentWork {
  readonly id: string;
  readonly baseline: string;
  readonly tip: string;
  readonly applications: readonly Application[];
  /** Leaves the other files for later. */
  readonly only?: Pathspecs;
}

export interface ApplyPlan {
  /** What carrying it out leaves behind. */
  readonly application: Application;
  /** HEAD as it is now. */
  readonly oldHead: string;
  /** The agent's tip, which the repository has already. */
  readonly workTip: string;
  readonly indexRecords: readonly string[];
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
  /** An earlier apply left conflicts, and nothing shows whether they were resolved or given up. */
  readonly mayRepeatConflicts: boolean;
}

/** Works out how to bring the agent's work, and nothing else, to the host. Returns nothing when it is all there. */
export async function planApply(
  repository: Repository,
  work: AgentWork,
  options: CommitOptions,
): Promise<ApplyPlan | undefined> {
  const git = await repository.committer();
  await requireSettledHost(git, work.id);
  const { host, base, isCertain, marked } = await locate(git, work);
  if (marked.length > 0) {
    throw new PatchlabError(`${git.folder} has unresolved conflicts in ${nameList(marked)}`, {
      hints: ["Resolve the marked lines first"],
    });
  }
  const { tip, reaches } = await findPending(git, base, work.tip, work.only);
  const [ontoHead, ontoFiles, changed] = await Promise.all([
    mergeTrees(git, base, host.head, tip),
    mergeTrees(git, base, host.tree, tip),
    diffTrees(git, base, tip),
  ]);
  if (ontoFiles.isClean && ontoFiles.tree === host.tree) return undefined;

  const states = { tip: reaches, before: host.tree, after: ontoFiles.tree };
  const written = await diffTrees(git, host.tree, ontoFiles.tree);
  await requireNothingInTheWay(git, host.tree, ontoFiles.tree);
  await Promise.all([
    requireNoNewFilter(git, states),
    requireFiltered(git, { before: work.baseline, after: host.tree }, written),
  ]);
  const isTouched = collidesWith([...changed, ...written].map(({ path }) => path));
  const sharedFiles = host.changes.filter(({ path }) => isTouched(path)).map(({ path }) => toText(path));
  const common = {
    oldHead: host.head,
    workTip: work.tip,
    sharedFiles,
    stat: await diffStat(git, host.tree, ontoFiles.tree),
    mayRepeatConflicts: !isCertain,
  };

  if (sharedFiles.length > 0 || !ontoHead.isClean) {
    // Giving up a merge resets the index, so it is used only when it holds nothing of the user's.
    const stagesConflicts =
      sharedFiles.length === 0 && (await git.succeeds(["diff-index", "--cached", "--quiet", host.head]));
    const conflicted = ontoFiles.conflicts.map((path) => ({ mode: ABSENT, oid: work.tip, path }));
    return {
      ...common,
      application: { ...states, head: host.head, outcome: ontoFiles.isClean ? "uncommitted" : "conflicts" },
      indexRecords: stagesConflicts ? [...indexRecords(written), ...indexRecords(conflicted), ...ontoFiles.stages] : [],
      commitCount: 0,
      squashedInstead: false,
      conflicts: ontoFiles.conflicts.map(toText),
      stagesConflicts,
    };
  }

  const range = { id: work.id, base, tip, head: host.head, tree: ontoHead.tree };
  const { commit, squashedInstead } = await buildCommits(repository, range, options);
  return {
    ...common,
    application: { ...states, head: commit, outcome: "committed" },
    indexRecords: indexRecords(await diffTrees(git, host.head, commit)),
    commitCount: Number(await git.text(["rev-list", "--count", commit, `^${host.head}`])),
    squashedInstead,
    conflicts: [],
    stagesConflicts: false,
  };
}

/**
 * Gives the repository all that a plan needs, on refs that outlast `git gc`: the files as they are, and as they will
 * be. Nothing of the user's changes yet.
 */
export async function publishPlan(repository: Repository, id: string, plan: ApplyPlan): Promise<Intent> {
  const { application, oldHead, workTip } = plan;
  const { before, after, head: newHead } = application;
  const git = await repository.committer();
  const backup = await git.commitTree(before, [oldHead], "Your files before patchlab apply\n");
  const result = await git.commitTree(after, [...new Set([backup, newHead])], "Your files after patchlab apply\n");
  await repository.publish(result, [oldHead, workTip]);
  const backupRef = await keepApplication(repository.host, id, { backup, result });
  const conflictsMessage = plan.stagesConflicts ? conflictsReflogMessage(application) : undefined;
  return {
    formatVersion: 1,
    root: repository.root,
    ref: await currentRef(git),
    oldHead,
    newHead,
    before,
    after,
    indexRecords: plan.indexRecords,
    reflogMessage: newHead === oldHead ? conflictsMessage : `patchlab apply: ${branchName(id)}`,
    backupRef,
  };
}

/** Whether deleting the sandbox's branch would lose any of the agent's work. */
export async function findWorkStatus(
  repository: Repository,
  work: AgentWork,
): Promise<"applied" | "unapplied" | "unclear"> {
  if (work.tip === work.baseline) return "applied";
  const git = await repository.committer();
  const committed = work.applications.filter(({ tip, outcome }) => tip === work.tip && outcome === "committed");
  for (const commit of [work.tip, ...committed.map(({ head }) => head)]) {
    if (await isKeptElsewhere(git, work.id, commit)) return "applied";
  }
  if (!(await git.succeeds(["rev-parse", "--verify", "HEAD"]))) return "unapplied";
  const { host, base, application, isCertain, marked } = await locate(git, work);
  if (marked.length > 0 || (application?.outcome === "conflicts" && application.head === host.head)) return "unapplied";
  const merge = await mergeTrees(git, base, host.tree, work.tip);
  if (merge.isClean && merge.tree === host.tree) return "applied";
  return isCertain ? "unapplied" : "unclear";
}

async function locate(git: Git, work: AgentWork): Promise<{ host: HostState; marked: string[] } & Progress> {
  const host = await readHostState(git, work.baseline, [work.tip, ...work.applications.map(({ tip }) => tip)]);
  const [progress, marked] = await Promise.all([findProgress(git, host, work), findConflictMarks(git, host, work)]);
  return { host, marked, ...progress };
}
