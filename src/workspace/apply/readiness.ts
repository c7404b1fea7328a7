// Whether the user's repository is in a state to take the work.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import { branchName } from "../branches.ts";
import type { Git } from "../git/git.ts";
import { splitRecords, toText } from "../git/paths.ts";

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

export async function operationInProgress(git: Git): Promise<string | undefined> {
  // These are refs, which need not be files. A rebase has no ref that lasts as long as it does.
  const operations = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };
  const [gitFolder, ...found] = await Promise.all([
    git.text(["rev-parse", "--absolute-git-dir"]),
    ...Object.keys(operations).map((ref) => git.succeeds(["rev-parse", "--quiet", "--verify", ref])),
  ]);
  const isRebasing = ["rebase-merge", "rebase-apply"].some((folder) => existsSync(join(gitFolder, folder)));
  return isRebasing ? "rebase" : Object.values(operations).find((_, index) => found[index]);
}
