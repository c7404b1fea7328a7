import type { Git } from "./git.ts";
import { requireMergingGit } from "./git-version.ts";
import { type GitPath, splitRecords } from "./paths.ts";

export interface Merge {
  /** With conflict markers where there are conflicts. */
  readonly tree: string;
  readonly isClean: boolean;
  readonly conflicts: readonly GitPath[];
  /** Index records for the sides of each conflict. */
  readonly stages: readonly string[];
}

/** Merges the change from `base` to `theirs` into `ours`, in memory. Each is a commit or a tree. */
export async function mergeTrees(git: Git, base: string, ours: string, theirs: string): Promise<Merge> {
  // Before git 2.40 `merge-tree` finds the base itself, so both sides are put on a common parent.
  const root = await git.commitTree(`${base}^{tree}`, [], "base");
  const sides = await Promise.all([ours, theirs].map((side) => git.commitTree(`${side}^{tree}`, [root], "side")));
  // git labels conflict markers with the names it is given. `TAG-N-gHASH`, as `describe` prints it, resolves by its hash.
  const labelled = [`yours-0-g${sides[0]}`, `agent-0-g${sides[1]}`];
  const args = ["-c", "merge.directoryRenames=true", "merge-tree", "--write-tree", "-z", "--no-messages", ...labelled];
  const result = await git.attempt(args);
  const [tree, ...stages] = splitRecords(result.stdout).filter(Boolean);
  // 1 means conflicts. After any higher code, the output means nothing.
  if (!tree || result.exitCode > 1) {
    await requireMergingGit();
    throw git.failure(args, result);
  }
  const conflicts = [...new Set(stages.map((stage) => stage.slice(stage.indexOf("\t") + 1)))];
  return { tree, isClean: result.exitCode === 0, conflicts, stages };
}

/** Repeats the commits from `base` to `tip` on top of `onto`. Returns nothing when one of them conflicts. */
export async function replayCommits(git: Git, base: string, tip: string, onto: string): Promise<string | undefined> {
  let [previous, head] = [base, onto];
  for (const commit of await git.lines(["rev-list", "--first-parent", "--reverse", tip, `^${base}`])) {
    const { tree, isClean } = await mergeTrees(git, previous, head, commit);
    if (!isClean) return undefined;
    previous = commit;
    if (tree === (await git.treeOf(head))) continue;
    const details = await git.text(["show", "--no-patch", "--no-show-signature", "--format=%an%n%ae%n%aI%n%B", commit]);
    const [name, email, date, ...message] = details.split("\n");
    const author = git.with({ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date });
    head = await author.commitTree(tree, [head], message.join("\n"));
  }
  return head;
}
