// The checks before, and the steps of, changing the user's working tree.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { PatchlabError } from "../support/errors.ts";
import { nameList } from "../support/text.ts";
import type { HostState } from "./applications.ts";
import { branchName } from "./branches.ts";
import type { Git } from "./git.ts";
import type { Merge } from "./merge.ts";
import { joinRecords, splitRecords, toText } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { ABSENT, type Entry } from "./trees.ts";

/** Changes the working tree from one tree to another, through a scratch index. */
export function writeFiles(git: Git, from: string, to: string): Promise<void> {
  return git.withIndex(from, async (indexed) => {
    await indexed.attempt(["update-index", "-q", "--refresh"]);
    await indexed.text(["read-tree", "-m", "-u", from, to]);
  });
}

/** Leaves the index as a conflicted merge would, so that `git status` and merge tools take over. */
export async function recordConflicts(
  repository: Repository,
  host: HostState,
  merge: Merge,
  written: readonly Entry[],
  tip: string,
): Promise<void> {
  const git = await repository.committer();
  await repository.publish(await git.commitTree(merge.tree, [host.head], "merge"), [host.head, tip]);
  const conflicted = merge.conflicts.map((path) => ({ mode: ABSENT, oid: tip, path }));
  const records = [...written, ...conflicted].map(({ mode, oid, path }) => `${mode} ${oid}\t${path}`);
  await repository.host.text(["update-index", "-z", "--index-info"], {
    input: joinRecords([...records, ...merge.stages]),
  });
  await repository.host.attempt(["update-index", "-q", "--unmerged", "--refresh"]);
}

export async function requireSettledHost(git: Git, id: string): Promise<void> {
  const [operation, stages, hasCommit] = await Promise.all([
    operationInProgress(git),
    git.bytes(["ls-files", "--unmerged", "-z"]),
    git.succeeds(["rev-parse", "--verify", "HEAD"]),
  ]);
  if (operation)
    throw new PatchlabError(`${git.folder} is in the middle of a ${operation}`, {
      hints: ["Finish or abort it first"],
    });
  if (!hasCommit) throw new PatchlabError(`The current branch of ${git.folder} has no commit to apply the work to`);
  const unmerged = [...new Set(splitRecords(stages).map((stage) => toText(stage.slice(stage.indexOf("\t") + 1))))];
  if (unmerged.length > 0) {
    throw new PatchlabError(`${git.folder} has unresolved conflicts in ${nameList(unmerged)}`, {
      hints: ["Resolve and commit them, or give up that merge with: git reset --merge"],
    });
  }
  const current = await git.text(["branch", "--show-current"]);
  if (current.replace(/-\d+$/, "") === branchName(id)) {
    throw new PatchlabError(`${current} is checked out, and that is the sandbox's own branch`, {
      hints: ["Switch to the branch that should get the work, for example with: git switch -"],
    });
  }
}

async function operationInProgress(git: Git): Promise<string | undefined> {
  // These are refs, which need not be files. A rebase has no ref that lasts as long as it does.
  const operations = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };
  const [gitFolder, ...found] = await Promise.all([
    git.text(["rev-parse", "--absolute-git-dir"]),
    ...Object.keys(operations).map((ref) => git.succeeds(["rev-parse", "--quiet", "--verify", ref])),
  ]);
  const isRebasing = ["rebase-merge", "rebase-apply"].some((folder) => existsSync(join(gitFolder, folder)));
  return isRebasing ? "rebase" : Object.values(operations).find((_, index) => found[index]);
}
