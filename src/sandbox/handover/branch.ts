import { PatchlabError } from "../../support/errors.ts";
import { type BranchCommits, findLastHandover } from "../../workspace/apply/handovers.ts";
import { COMMIT_HOOKS } from "../../workspace/apply/rules.ts";
import type { Git } from "../../workspace/git/git.ts";
import { releaseOwnRefs } from "../../workspace/git/ref-locks.ts";
import { inCurrentWorktree, tellOfSkippedHooks, type WorkOptions } from "../apply.ts";
import type { LockedSandbox, SandboxRepository } from "../state/sandbox.ts";
import { handOver, handoversTo, prepareCommits, type Target } from "./plan.ts";

export interface BranchResult extends BranchCommits {
  readonly isNew: boolean;
}

/** Puts the work on a new branch on top of HEAD, or adds to one that was made so. Files, index and HEAD stay. */
export async function applyToBranch(
  sandbox: LockedSandbox,
  chosen: SandboxRepository,
  branch: string,
  options: WorkOptions,
): Promise<BranchResult> {
  const one = { ...chosen, repository: await inCurrentWorktree(chosen) };
  const { host, git, root } = one.repository;
  const ref = `refs/heads/${branch}`;
  const earlier = handoversTo(one, "branch", branch);
  const [trunk, { head, worktree }] = await Promise.all([commitAt(host, "HEAD"), readBranch(host, ref)]);
  if (!trunk) throw new PatchlabError(`The current branch of ${root} has no commit to put the work on`);
  const last = head ? await findLastHandover(git, earlier, head) : undefined;
  if (head && !last) throw new PatchlabError(`There is a branch ${branch} already`, { hints: ["Choose another name"] });
  if (worktree) {
    throw new PatchlabError(`${branch} is checked out in ${worktree}`, {
      hints: [`Bring the work to it there with: patchlab apply ${sandbox.label}`],
    });
  }

  const target: Target = { kind: "branch", branch, trunk, trunkName: "HEAD", existing: last && { head, last } };
  const commits = await prepareCommits(sandbox, one, target, options);
  if (!options.dryRun && (last || commits.commitCount > 0)) {
    if (earlier.at(-1)?.isDone === false) await releaseOwnRefs(host, [ref]);
    const move = ["update-ref", "-m", `patchlab apply: ${sandbox.label}`, ref, commits.commit, head];
    await handOver(sandbox, one, target, commits, () => host.text(move));
    if (commits.commitCount > 0) await tellOfSkippedHooks(sandbox, one.repository, COMMIT_HOOKS);
  }
  return { ...commits, isNew: !last };
}

async function commitAt(git: Git, name: string): Promise<string> {
  return (await git.attempt(["rev-parse", "--quiet", "--verify", name])).stdout.toString().trim();
}

/** Both are empty for a branch that does not exist. */
async function readBranch(git: Git, ref: string): Promise<{ head: string; worktree: string }> {
  const lines = await git.lines(["for-each-ref", "--format=%(refname)%00%(objectname)%00%(worktreepath)", ref]);
  const [, head = "", worktree = ""] = lines.map((line) => line.split("\0")).find(([name]) => name === ref) ?? [];
  return { head, worktree };
}
