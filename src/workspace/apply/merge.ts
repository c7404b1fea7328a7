import { editTree } from "../git/edit-tree.ts";
import type { Git } from "../git/git.ts";
import { type GitPath, splitRecords } from "../git/paths.ts";
import type { Entry } from "../git/trees.ts";
import { diffTrees, isBlob, removalOf } from "../git/trees.ts";
import { requireMergingGit } from "../git/version.ts";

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
  if (result.exitCode === 0) return { tree, isClean: true, conflicts: [], stages: [] };
  const relabel = (text: string): string => text.replace(new RegExp(labelled.join("|"), "g"), nameOfSide);
  const conflicts = [...new Set(stages.map((stage) => stage.slice(stage.indexOf("\t") + 1)))];
  const marked = (await diffTrees(git, ours, tree)).filter(({ path }) => conflicts.includes(path));
  return {
    tree: await rewriteFiles(git, tree, marked, relabel),
    isClean: false,
    conflicts: conflicts.map(relabel),
    stages: stages.map(relabel),
  };
}

function nameOfSide(label: string): string {
  return label.slice(0, label.indexOf("-"));
}

/** Their names too, since a file that is in a folder's way is moved to one with its side's label. */
async function rewriteFiles(
  git: Git,
  tree: string,
  files: readonly Entry[],
  rewrite: (text: string) => string,
): Promise<string> {
  const changes: Entry[] = [];
  for (const file of files.filter(isBlob)) {
    const input = Buffer.from(rewrite((await git.bytes(["cat-file", "blob", file.oid])).toString("latin1")), "latin1");
    const oid = await git.text(["hash-object", "-w", "--stdin"], { input });
    changes.push(removalOf(file), { mode: file.mode, oid, path: rewrite(file.path) });
  }
  return editTree(git, tree, changes);
}
