import { Journal } from "../../runs/batch/journal.ts";
import { UsageError } from "../../support/errors.ts";
import { gitFolderOf } from "../../workspace/repository.ts";

export const BATCH_FLAG = {
  type: "boolean",
  description: "The batch of this repository, in place of sandboxes",
} as const;

/** For `--batch`. */
export async function findBatch(sandboxes: readonly string[]): Promise<Journal> {
  if (sandboxes.length > 0) throw new UsageError("--batch cannot be combined with a sandbox's name");
  const gitFolder = await gitFolderOf(".");
  if (gitFolder) return new Journal(gitFolder);
  throw new UsageError("--batch means the batch of the current repository, and this folder is in none");
}
