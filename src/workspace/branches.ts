// A sandbox's refs in the host repository:
//   refs/heads/patchlab/<id>         the branch; `-2`, `-3` and so on stand in while it cannot move
//   refs/patchlab/<id>/tips/<commit> every tip we wrote: keeps it reachable, and tells our commits from the user's
//   refs/patchlab/<id>/placed/<branch> where we last put that branch, which shows that the user has moved it back
//   refs/patchlab/<id>/before-apply  the user's files before the latest apply
//   refs/patchlab/<id>/applied/<commit> their files after each apply, and before it as the first parent
//   refs/patchlab/<id>/before-update the work before the latest update
//   refs/patchlab/<id>/undone/<number> the work before that session was undone
//   refs/patchlab/<id>/quarantine    commits that hold a credential

import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { PatchlabError } from "../support/errors.ts";
import { readText, unlessMissing } from "../support/files.ts";
import type { Git } from "./git/git.ts";
import { releaseOwnRefs } from "./git/ref-locks.ts";

export interface Branch {
  readonly name: string;
  readonly commit: string;
  /** Where we last put it. An earlier release did not note that. */
  readonly placed?: string;
  /** The worktree that has it checked out, if any. */
  readonly worktree: string;
  readonly holdsUserCommits: boolean;
  /** The user has taken commits of the agent's off it. */
  readonly isMovedBack: boolean;
}

export interface BranchUpdate {
  readonly branch: string;
  /** Why the sandbox's own branch was passed over. */
  readonly obstacle?: string;
}

export function branchName(id: string): string {
  return `patchlab/${id}`;
}

export function tipRef(id: string, tip: string): string {
  return `refs/patchlab/${id}/tips/${tip}`;
}

export function quarantineRef(id: string): string {
  return `refs/patchlab/${id}/quarantine`;
}

export function beforeUpdateRef(id: string): string {
  return `refs/patchlab/${id}/before-update`;
}

export function undoneRef(id: string, session: number): string {
  return `refs/patchlab/${id}/undone/${session}`;
}

export function isSandboxBranch(name: string, id: string): boolean {
  return isSandboxRef(`refs/heads/${name}`, id);
}

export async function listBranches(git: Git, id: string): Promise<Branch[]> {
  const [refs, rebased] = await Promise.all([listRefs(git, id), branchesInRebase(git)]);
  const ours = new Set(refs.filter(({ ref }) => ref.startsWith(tipRef(id, ""))).map(({ commit }) => commit));
  const describe = async ({ ref, commit, worktree }: (typeof refs)[number]): Promise<Branch> => {
    const name = ref.slice("refs/heads/".length);
    const placed = refs.find((other) => other.ref === placedRef(id, name))?.commit;
    const isMovedBack = placed !== undefined && placed !== commit && (await git.isAncestor(commit, placed));
    return {
      name,
      commit,
      placed,
      worktree: worktree || (rebased.includes(ref) ? "a rebase" : ""),
      holdsUserCommits: !ours.has(commit) && !isMovedBack,
      isMovedBack,
    };
  };
  return Promise.all(refs.filter(({ ref }) => ref.startsWith("refs/heads/")).map(describe));
}

/** Puts `tip` on the first of the sandbox's branches that has it already or is free to move. */
export async function placeTip(
  git: Git,
  id: string,
  tip: string,
  { isNew }: { isNew: boolean },
): Promise<BranchUpdate> {
  const branches = new Map((await listBranches(git, id)).map((branch) => [branch.name, branch]));
  let obstacle: string | undefined;
  for (let number = 1; ; number++) {
    const name = number === 1 ? branchName(id) : `${branchName(id)}-${number}`;
    const branch = branches.get(name);
    const isAhead = branch?.holdsUserCommits && !isNew && (await git.isAncestor(tip, branch.commit));
    if (isAhead || (branch?.commit === tip && !branch.holdsUserCommits)) return { branch: name, obstacle };
    const reason = branch && obstacleOf(branch);
    if (reason) {
      obstacle ??= reason;
      continue;
    }
    const move = branch ? `update refs/heads/${name} ${tip} ${branch.commit}` : `create refs/heads/${name} ${tip}`;
    // In this order, a git that is killed between them leaves nothing that looks like the user's doing.
    const remember = `update ${placedRef(id, name)} ${tip}`;
    await updateRefs(git, id, [`update ${tipRef(id, tip)} ${tip}`, move, remember]).catch(async (error) => {
      if (!(await git.succeeds(["show-ref", "--verify", "refs/heads/patchlab"]))) throw error;
      throw new PatchlabError(`git cannot make the branch ${name} while there is one called patchlab`, {
        hints: ["Rename that one with: git branch -m patchlab NAME"],
      });
    });
    return { branch: name, obstacle };
  }
}

/** The user's commits on these have become a part of the work, so the branches may move again. */
export function adoptBranches(
  git: Git,
  id: string,
  branches: readonly Pick<Branch, "name" | "commit">[],
): Promise<void> {
  const commands = branches.flatMap(({ name, commit }) => [
    `update ${placedRef(id, name)} ${commit}`,
    `update ${tipRef(id, commit)} ${commit}`,
  ]);
  return updateRefs(git, id, [...new Set(commands)]);
}

/** Gives another sandbox the refs that keep this one's commits from `git gc`. */
export async function copyKeepingRefs(git: Git, id: string, otherId: string): Promise<void> {
  const keeping = (await listRefs(git, id)).filter(({ ref }) => /^refs\/patchlab\/\w+\/(tips|applied)\//.test(ref));
  await updateRefs(
    git,
    otherId,
    keeping.map(({ ref, commit }) => `update ${ref.replace(id, otherId)} ${commit}`),
  );
}

function obstacleOf({ holdsUserCommits, isMovedBack, worktree }: Branch): string | undefined {
  if (holdsUserCommits) return "holds commits of yours";
  if (isMovedBack) return "was moved back, and stays there";
  return worktree ? `is checked out in ${worktree}` : undefined;
}

function placedRef(id: string, branch: string): string {
  return `refs/patchlab/${id}/placed/${basename(branch)}`;
}

/** Returns the ref at which the user finds `backup`. */
export async function keepApplication(
  git: Git,
  id: string,
  { backup, result }: { backup: string; result: string },
): Promise<string> {
  const ref = `refs/patchlab/${id}/before-apply`;
  await updateRefs(git, id, [`update ${ref} ${backup}`, `update refs/patchlab/${id}/applied/${result} ${result}`]);
  return ref;
}

export async function deleteRefs(git: Git, id: string): Promise<void> {
  await releaseOwnRefs(git, refPatterns(id));
  await updateRefs(
    git,
    id,
    (await listRefs(git, id)).map(({ ref }) => `delete ${ref}`),
  );
}

/** Whether a branch or tag that outlives the sandbox holds `commit`. */
export async function isKeptElsewhere(git: Git, id: string, commit: string): Promise<boolean> {
  const query = [
    "for-each-ref",
    "--format=%(refname)",
    `--contains=${commit}`,
    "refs/heads",
    "refs/remotes",
    "refs/tags",
  ];
  return (await git.lines(query)).some((ref) => !isSandboxRef(ref, id));
}

/** Whether no other ref or worktree holds `commit`. One that the user has amended or rebased is in a branch's reflog. */
export async function isKeptOnlyBy(git: Git, id: string, commit: string): Promise<boolean> {
  const others = [`--exclude=refs/heads/${branchName(id)}*`, `--exclude=refs/patchlab/${id}/*`, "--all"];
  const isOutside = async (...holders: string[]): Promise<boolean> =>
    (await git.text(["rev-list", "--max-count=1", "--stdin", commit, "--not", ...others], {
      input: holders.join(""),
    })) !== "";
  if (!(await isOutside())) return false;
  const earlier = await git.lines([
    "log",
    "--walk-reflogs",
    "--no-show-signature",
    "--format=%H",
    "--exclude=patchlab/*",
    "--branches",
  ]);
  return isOutside(earlier.map((held) => `^${held}\n`).join(""));
}

async function listRefs(git: Git, id: string): Promise<{ ref: string; commit: string; worktree: string }[]> {
  const format = "--format=%(refname)%00%(objectname)%00%(worktreepath)";
  const lines = await git.lines(["for-each-ref", format, `refs/heads/${branchName(id)}*`, `refs/patchlab/${id}`]);
  return lines
    .map((line) => line.split("\0"))
    .map(([ref = "", commit = "", worktree = ""]) => ({ ref, commit, worktree }))
    .filter(({ ref }) => isSandboxRef(ref, id));
}

/** During a rebase HEAD is detached, and git does not count the branch as checked out. */
async function branchesInRebase(git: Git): Promise<string[]> {
  const folder = await git.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const linked = (await unlessMissing(readdir(join(folder, "worktrees")))) ?? [];
  const files = [folder, ...linked.map((name) => join(folder, "worktrees", name))].flatMap((worktree) =>
    ["rebase-merge", "rebase-apply"].map((state) => join(worktree, state, "head-name")),
  );
  return (await Promise.all(files.map(readText))).flatMap((text) => text?.trim() ?? []);
}

function isSandboxRef(ref: string, id: string): boolean {
  return ref.startsWith(`refs/patchlab/${id}/`) || ref.replace(/-\d+$/, "") === `refs/heads/${branchName(id)}`;
}

function refPatterns(id: string): string[] {
  return [`refs/heads/${branchName(id)}*`, `refs/patchlab/${id}/**/*`];
}

/** Runs commands of `git update-ref --stdin` on the sandbox's refs. */
export async function updateRefs(git: Git, id: string, commands: readonly string[]): Promise<void> {
  const input = commands.map((line) => `${line}\n`).join("");
  const update = (): Promise<string> => git.text(["update-ref", "-m", "patchlab", "--stdin"], { input });
  await update().catch(async (error) =>
    (await releaseOwnRefs(git, refPatterns(id))) ? update() : Promise.reject(error),
  );
}
