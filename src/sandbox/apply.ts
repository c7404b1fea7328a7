import { type AgentWork, type ApplyMode, type ApplyPlan, planApply } from "../workspace/apply.ts";
import { listBranches } from "../workspace/branches.ts";
import { findSource } from "../workspace/repository.ts";
import type { RepositoryRecord } from "./state/record.ts";
import { workRange } from "./state/record.ts";
import type { LockedSandbox, SandboxRepository } from "./state/sandbox.ts";

export interface ApplyOptions {
  readonly mode: ApplyMode;
  readonly dryRun: boolean;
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
  { mode, dryRun }: ApplyOptions,
): Promise<Applied> {
  // Run from another worktree of the same repository, the work goes there.
  const here = await findSource(".").catch(() => undefined);
  const repository = here?.gitFolder === record.gitFolder ? own.inWorktree(here.root) : own;
  const plan = await planApply(repository, agentWork(sandbox.id, record), mode);
  for (const { name, holdsUserCommits } of await listBranches(repository.host, sandbox.id)) {
    if (holdsUserCommits)
      sandbox.events.warn(`Your own commits on ${name} are not part of this; bring them with git cherry-pick`);
  }
  if (plan && !dryRun) {
    await plan.carryOut();
    await sandbox.updateRepository(index, { applications: [...record.applications, plan.application] });
  }
  return { root: repository.root, branch: await repository.host.text(["branch", "--show-current"]), plan };
}

export function agentWork(id: string, record: RepositoryRecord): AgentWork {
  const [baseline, tip] = workRange(record);
  return { id, baseline, tip, applications: record.applications };
}
