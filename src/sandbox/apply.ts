import { nameList } from "../support/text.ts";
import type { ApplyMode } from "../workspace/apply/commits.ts";
import { type AgentWork, type ApplyPlan, planApply, publishPlan } from "../workspace/apply/plan.ts";
import { findCommitHooks, signsCommits } from "../workspace/apply/rules.ts";
import { lockRepository, runTransaction } from "../workspace/apply/transaction.ts";
import { listBranches } from "../workspace/branches.ts";
import { findSource } from "../workspace/repository.ts";
import type { RepositoryRecord } from "./state/record.ts";
import { workRange } from "./state/record.ts";
import type { LockedSandbox, SandboxRepository } from "./state/sandbox.ts";

export interface ApplyOptions {
  readonly mode: ApplyMode;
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
  { index, record, repository: own }: SandboxRepository,
  { mode, dryRun, signsOff, maySign }: ApplyOptions,
): Promise<Applied> {
  const { id, events } = sandbox;
  // Run from another worktree of the same repository, the work goes there.
  const here = await findSource(".").catch(() => undefined);
  const repository = here?.gitFolder === record.gitFolder ? own.inWorktree(here.root) : own;
  using _held = await lockRepository(record.gitFolder, events);
  const signs = maySign && !dryRun && (await signsCommits(repository));
  const plan = await planApply(repository, agentWork(id, record), { mode, signs, signsOff });
  for (const { name, holdsUserCommits } of await listBranches(repository.host, id)) {
    if (holdsUserCommits)
      events.warn(`Your own commits on ${name} are not part of this; bring them with git cherry-pick`);
  }
  if (plan && !dryRun) {
    const intent = await publishPlan(repository, id, plan);
    // First, since another command may be the one to finish it. One that never happens is seen not to hold.
    await sandbox.updateRepository(index, { applications: [...record.applications, plan.application] });
    await runTransaction(record.gitFolder, intent);
    const hooks = plan.application.outcome === "committed" ? await findCommitHooks(repository) : [];
    if (hooks.length > 0) events.info(`Your hooks did not run, as the agent may have changed them: ${nameList(hooks)}`);
  }
  return { root: repository.root, branch: await repository.host.text(["branch", "--show-current"]), plan };
}

export function agentWork(id: string, record: RepositoryRecord): AgentWork {
  const [baseline, tip] = workRange(record);
  return { id, baseline, tip, applications: record.applications };
}
