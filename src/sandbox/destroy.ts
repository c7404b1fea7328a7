import { existsSync } from "node:fs";
import { stopProxy } from "../proxy/control.ts";
import { messageOf, PatchlabError } from "../support/errors.ts";
import { displayCommand, nameList } from "../support/text.ts";
import { findWorkStatus } from "../workspace/apply/plan.ts";
import { deleteRefs, isKeptElsewhere, isKeptOnlyBy, listBranches } from "../workspace/branches.ts";
import { protectionRule } from "../workspace/scope.ts";
import { startingPoint } from "../workspace/snapshot/snapshot.ts";
import { agentWork } from "./apply.ts";
import { catchUp } from "./session/recover.ts";
import { hasWork } from "./state/record.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "./state/sandbox.ts";

const FORCED_PATIENCE_MS = 10_000;

export interface DestroyOptions {
  readonly force: boolean;
  /** Judges by the work as last collected, and changes nothing. */
  readonly dryRun?: boolean;
  /** Asked when work would be lost. It throws to keep the sandbox. */
  confirmLoss(losses: readonly string[]): Promise<void>;
}

export async function destroySandbox(sandbox: LockedSandbox, options: DestroyOptions): Promise<void> {
  const { force, dryRun, confirmLoss } = options;
  using _claim = sandbox.claimSession();
  await requireNoCheckouts(sandbox);
  if (!dryRun) await (force ? tryToCatchUp(sandbox) : requireCaughtUp(sandbox));
  // Only now is a repository that has moved among them.
  await requireNoCheckouts(sandbox);
  const losses = force ? [] : await findLosses(sandbox);
  if (losses.length > 0) await confirmLoss(losses);
  if (!dryRun) await removeSandbox(sandbox);
}

/** Returns why it stays, if it does. One that is plainly unapplied is not woken. */
export async function destroyIfApplied(unlocked: Sandbox): Promise<string | undefined> {
  using sandbox = await unlocked.lock();
  if (sandbox.isBusyElsewhere() || sandbox.isInUse()) return "it is in use";
  if (!sandbox.record.repositories.some(hasWork)) return "it has no work";
  using _claim = sandbox.claimSession();
  let losses = await findLosses(sandbox);
  if (losses.length === 0) {
    await requireCaughtUp(sandbox);
    losses = await findLosses(sandbox);
  }
  if (losses.length > 0) return `it has ${losses.join(", and ")}`;
  await requireNoCheckouts(sandbox);
  await removeSandbox(sandbox);
  return undefined;
}

async function requireCaughtUp(sandbox: LockedSandbox): Promise<void> {
  await catchUp(sandbox).catch((cause) => {
    const own = cause instanceof PatchlabError ? cause.hints : [];
    const usual = `Its latest work is not collected. Look with patchlab shell ${sandbox.label}, or drop it with --force`;
    throw new PatchlabError(messageOf(cause), { hints: own.length > 0 ? own : [usual], cause });
  });
}

/** For the logins that it may have renewed. Removing the container ends a step that hangs there. */
async function tryToCatchUp(sandbox: LockedSandbox): Promise<void> {
  const giveUp = setTimeout(() => sandbox.container.remove().catch(() => {}), FORCED_PATIENCE_MS);
  await catchUp(sandbox).catch((error) =>
    sandbox.events.warn(`The latest work was not collected: ${messageOf(error)}`),
  );
  clearTimeout(giveUp);
}

/** Removes a sandbox in which nothing has changed, and returns whether it did. */
export async function discardIfUntouched(sandbox: Sandbox): Promise<boolean> {
  using locked = await sandbox.lock();
  const isUntouched = locked.record.repositories.every(
    ({ work, baseline }) => work.innerTip === baseline.innerCommit && work.leftInside.length === 0,
  );
  if (isUntouched) await removeSandbox(locked);
  return isUntouched;
}

/** The store goes last, so that a failure can be retried. */
export async function removeSandbox(sandbox: LockedSandbox): Promise<void> {
  // So that the next command does not wake a container that is half removed. A full disk must not stop us.
  if (sandbox.record.isContainerFilled) await sandbox.update({ isContainerFilled: false }).catch(() => {});
  await Promise.all([sandbox.container.remove(), stopProxy(sandbox.store.folder)]);
  for (const { repository } of reachableRepositories(sandbox)) await deleteRefs(repository.host, sandbox.id);
  await sandbox.store.remove();
}

/** Describes the work that exists nowhere but in this sandbox. Collect first. */
async function findLosses(sandbox: Sandbox): Promise<string[]> {
  const losses: string[] = [];
  if (sandbox.record.sessions.at(-1)?.status === "running")
    losses.push("perhaps the work of a session that was cut off");
  for (const { root } of sandbox.record.repositories.filter(({ gitFolder }) => !existsSync(gitFolder)))
    losses.push(`perhaps the work for ${root}, which is no longer there`);
  for (const one of reachableRepositories(sandbox)) {
    const { repository, record, refusedPatchPath } = one;
    const { branch, nestedRepositories, leftInside, leakedInto } = record.work;
    const isProtected = protectionRule(record.scope);
    const refused = record.work.refused.filter((path) => !isProtected(path));
    const status = (await isHandedOver(sandbox.id, one))
      ? "applied"
      : await findWorkStatus(repository, agentWork(sandbox.id, record));
    if (status === "unapplied")
      losses.push(`the agent's work on ${branch}; get it with: patchlab apply ${sandbox.label}`);
    if (status === "unclear")
      losses.push(
        `perhaps the agent's work on ${branch}: patchlab cannot tell whether you resolved its conflicts or gave up`,
      );
    const { head } = await startingPoint(repository.git, record.baseline);
    if (await isKeptOnlyBy(repository.host, sandbox.id, head))
      losses.push(`the commits that it started from; keep them with: git branch NAME ${head.slice(0, 12)}`);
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

/** A local branch may have been deleted since. A pull request keeps its commits even then. */
async function isHandedOver(id: string, { repository, record }: SandboxRepository): Promise<boolean> {
  for (const { kind, tip, commit, isDone } of record.handovers) {
    if (tip !== record.work.tip) continue;
    if (kind === "branch" ? await isKeptElsewhere(repository.git, id, commit) : isDone) return true;
  }
  return false;
}

function reachableRepositories(sandbox: Sandbox): SandboxRepository[] {
  return sandbox.repositories.filter(({ record }) => existsSync(record.gitFolder));
}

async function requireNoCheckouts(sandbox: Sandbox): Promise<void> {
  const branches = reachableRepositories(sandbox).map(({ repository }) => listBranches(repository.host, sandbox.id));
  const branch = (await Promise.all(branches)).flat().find(({ worktree }) => worktree);
  if (!branch) return;
  throw new PatchlabError(`${branch.name} is checked out in ${branch.worktree}, so it cannot be deleted`, {
    hints: ["Switch to another branch there, or keep this one under a new name with: git switch -c NAME"],
  });
}
