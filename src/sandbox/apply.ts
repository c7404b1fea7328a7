import { nameList } from "../support/text.ts";
import type { ApplyMode, CommitOptions } from "../workspace/apply/commits.ts";
import type { Pathspecs } from "../workspace/apply/pending.ts";
import { type AgentWork, type ApplyPlan, planApply, publishPlan } from "../workspace/apply/plan.ts";
import { COMMIT_HOOKS, findHooks, signsCommits } from "../workspace/apply/rules.ts";
import { hasUnfinishedApply, lockRepository, runTransaction } from "../workspace/apply/transaction.ts";
import { listBranches } from "../workspace/branches.ts";
import { findSource, type Repository } from "../workspace/repository.ts";
import { type RepositoryRecord, workRange } from "./state/record.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "./state/sandbox.ts";

/** Which of the agent's work becomes commits, and how. */
export interface WorkOptions {
  readonly mode: ApplyMode;
  readonly only?: Pathspecs;
  readonly dryRun: boolean;
  readonly signsOff: boolean;
  /** Whether to sign commits when git is set to. */
  readonly maySign: boolean;
}

export interface Applied {
  /** The worktree that got the work. */
  readonly root: string;
  /** Empty for a detached HEAD. */
  readonly branch: string;
  /** Nothing when the host has all the work already. */
  readonly plan?: ApplyPlan;
}

/** Brings one repository's collected work to the host. */
export async function applyWork(
  sandbox: LockedSandbox,
  one: SandboxRepository,
  options: WorkOptions,
): Promise<Applied> {
  const { id, events } = sandbox;
  const { index, record } = one;
  const { applications, gitFolder } = record;
  const repository = await inCurrentWorktree(one);
  using _held = await lockRepository(gitFolder, events);
  const work = { ...agentWork(id, record), only: options.only };
  const plan = await planApply(repository, work, await commitOptions(repository, options));
  await warnOfUserCommits(sandbox, repository);
  if (plan && !options.dryRun) {
    const intent = await publishPlan(repository, id, plan);
    // First, since another command may be the one to finish it. One that never happens is seen not to hold.
    await sandbox.updateRepository(index, { applications: [...applications, plan.application] });
    await runTransaction(gitFolder, intent).catch(async (error) => {
      // A listing goes by the record alone. A full disk must not hide the cause.
      if (!hasUnfinishedApply(gitFolder)) await sandbox.updateRepository(index, { applications }).catch(() => {});
      throw error;
    });
    if (plan.application.outcome === "committed") await tellOfSkippedHooks(sandbox, repository, COMMIT_HOOKS);
  }
  return { root: repository.root, branch: await repository.host.text(["branch", "--show-current"]), plan };
}

export function agentWork(id: string, record: RepositoryRecord): AgentWork {
  const [baseline, tip] = workRange(record);
  return { id, baseline, tip, applications: record.applications };
}

/** Run from another worktree of the same repository, the work goes there. */
export async function inCurrentWorktree({ record, repository }: SandboxRepository): Promise<Repository> {
  const here = await findSource(".").catch(() => undefined);
  return here?.gitFolder === record.gitFolder ? repository.inWorktree(here.root) : repository;
}

export async function commitOptions(repository: Repository, options: WorkOptions): Promise<CommitOptions> {
  const { mode, maySign, dryRun, signsOff } = options;
  return { mode, signsOff, signs: maySign && !dryRun && (await signsCommits(repository)) };
}

export async function warnOfUserCommits({ id, label, events }: Sandbox, { host }: Repository): Promise<void> {
  for (const { name, holdsUserCommits } of await listBranches(host, id)) {
    if (holdsUserCommits)
      events.warn(`Your own commits on ${name} are not part of this; add them with: patchlab update ${label}`);
  }
}

export async function tellOfSkippedHooks(
  { events }: Sandbox,
  repository: Repository,
  names: readonly string[],
): Promise<void> {
  const hooks = await findHooks(repository, names);
  if (hooks.length > 0) events.info(`Your hooks did not run, as the agent may have changed them: ${nameList(hooks)}`);
}
