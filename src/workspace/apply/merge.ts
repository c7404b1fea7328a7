import type { Git } from "../git.ts";
import { requireMergingGit } from "../git-version.ts";
import { type GitPath, splitRecords } from "../paths.ts";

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
