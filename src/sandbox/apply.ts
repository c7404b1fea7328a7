import { log } from "../cli/output/log.ts";
import { type AgentWork, type ApplyMode, type ApplyPlan, planApply } from "../workspace/apply.ts";
import { listBranches } from "../workspace/branches.ts";
import { findSource } from "../workspace/repository.ts";
import type { RepositoryRecord } from "./state/record.ts";
import type { Sandbox, SandboxRepository } from "./state/sandbox.ts";

export function agentWork(id: string, { baseline, work, applications }: RepositoryRecord): AgentWork {
  return { id, baseline: baseline.commit, tip: work.tip, applications };
}

export interface Applied {
  /** The worktree that got the work. */
  readonly root: string;
  /** Empty for a detached HEAD. */
  readonly branch: string;
  /** Nothing when the host has all the work already. */
  readonly plan?: ApplyPlan;
}

/** Brings the collected work to the host. Take the lock and collect first. */
export async function applyWork(
  sandbox: Sandbox,
  member: SandboxRepository,
  mode: ApplyMode,
  dryRun: boolean,
): Promise<Applied> {
  const { record } = member;
  // Run from another worktree of the same repository, the work goes there.
  const here = await findSource(".").catch(() => undefined);
  const repository = here?.gitFolder === record.gitFolder ? member.repository.inWorktree(here.root) : member.repository;
  const plan = await planApply(repository, agentWork(sandbox.id, record), mode);
  for (const { name, holdsUserCommits } of await listBranches(repository.host, sandbox.id)) {
    if (holdsUserCommits) log.warn(`Your own commits on ${name} are not part of this; bring them with git cherry-pick`);
  }
  if (plan && !dryRun) {
    await plan.carryOut();
    record.applications.push(plan.application);
    await sandbox.save();
  }
  return { root: repository.root, branch: await repository.host.text(["branch", "--show-current"]), plan };
}
