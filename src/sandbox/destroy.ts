import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { log } from "../cli/output/log.ts";
import { stopProxy } from "../proxy/control.ts";
import { messageOf, PatchlabError } from "../support/errors.ts";
import { displayCommand, nameList } from "../support/text.ts";
import { isUnapplied } from "../workspace/apply.ts";
import { deleteRefs, isKeptElsewhere, listBranches } from "../workspace/branches.ts";
import { agentWork } from "./apply.ts";
import { collect } from "./collect.ts";
import type { Sandbox, SandboxRepository } from "./state/sandbox.ts";

export interface DestroyOptions {
  readonly force: boolean;
  /** Collects and checks, and stops short of removing. */
  readonly dryRun?: boolean;
  /** Asked when work would be lost. It throws to keep the sandbox. */
  confirmLoss(losses: readonly string[]): Promise<void>;
}

export async function destroySandbox(sandbox: Sandbox, { force, dryRun, confirmLoss }: DestroyOptions): Promise<void> {
  using _held = await sandbox.lock();
  using _claim = sandbox.claimSession();
  try {
    await collect(sandbox);
  } catch (error) {
    if (!force) throw error;
    log.warn(`The latest work was not collected: ${messageOf(error)}`);
  }
  for (const member of reachableMembers(sandbox)) await requireNoCheckout(sandbox.id, member);
  const losses = force ? [] : await findLosses(sandbox);
  if (losses.length > 0) await confirmLoss(losses);
  if (!dryRun) await removeSandbox(sandbox);
}

/** The store goes last, so that a failure can be retried. */
export async function removeSandbox(sandbox: Sandbox): Promise<void> {
  await Promise.all([sandbox.container.remove(), stopProxy(sandbox.store.folder)]);
  for (const { repository } of reachableMembers(sandbox)) await deleteRefs(repository.host, sandbox.id);
  await rm(sandbox.store.folder, { recursive: true, force: true });
}

/** Describes the work that exists nowhere but in this sandbox. Collect first. */
async function findLosses(sandbox: Sandbox): Promise<string[]> {
  const losses: string[] = [];
  for (const { repository, record, refusedPatchPath } of reachableMembers(sandbox)) {
    const { branch, refused, nestedRepositories, leftInside, leakedInto } = record.work;
    if (await isUnapplied(repository, agentWork(sandbox.id, record)))
      losses.push(`the agent's work on ${branch}; get it with: patchlab apply ${sandbox.id}`);
    for (const { name, commit, holdsUserCommits } of await listBranches(repository.host, sandbox.id)) {
      if (holdsUserCommits && !(await isKeptElsewhere(repository.host, sandbox.id, commit)))
        losses.push(`your commits on ${name}`);
    }
    const rescue = displayCommand(["git", "apply", refusedPatchPath]);
    if (refused.length > 0) losses.push(`refused changes to ${nameList(refused)}; get them with: ${rescue}`);
    if (leakedInto.length > 0) losses.push("commits that were kept off the branch for holding a credential");
    losses.push(...leftInside, ...nestedRepositories.map((path) => `nested repository ${path}`));
  }
  return losses;
}

function reachableMembers(sandbox: Sandbox): SandboxRepository[] {
  return sandbox.members.filter(({ record }) => existsSync(record.gitFolder));
}

async function requireNoCheckout(id: string, { repository }: SandboxRepository): Promise<void> {
  const branch = (await listBranches(repository.host, id)).find(({ worktree }) => worktree);
  if (!branch) return;
  throw new PatchlabError(`${branch.name} is checked out in ${branch.worktree}, so it cannot be deleted`, {
    hints: ["Switch to another branch there, or keep this one under a new name with: git switch -c NAME"],
  });
}
