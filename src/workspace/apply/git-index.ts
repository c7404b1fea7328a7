// Changes the user's index through a copy. A git that is killed leaves `index.lock` behind, and nothing says whose
// it is. So we take that lock ourselves, as git does, and know it again by its content.

import { existsSync } from "node:fs";
import { constants, copyFile, cp, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import { unlessMissing } from "../../support/files.ts";
import { trace } from "../../support/trace.ts";
import type { Git } from "../git/git.ts";
import { joinRecords } from "../git/paths.ts";

/** Builds the changed index in `folder`. Fails while another git is at work. */
export async function prepareIndex(git: Git, records: readonly string[], folder: string): Promise<void> {
  if (records.length === 0) return;
  const index = await indexPath(git);
  if (existsSync(`${index}.lock`)) throw new PatchlabError(`${index}.lock exists, so another git may be running`);
  const draft = join(folder, `index-${crypto.randomUUID()}`);
  // With its time, by which git knows the entries that it must not trust.
  await unlessMissing(cp(index, draft, { preserveTimestamps: true }));
  const indexed = git.with({ GIT_INDEX_FILE: draft });
  await indexed.text(["update-index", "-z", "--index-info"], { input: joinRecords(records) });
  await indexed.attempt(["update-index", "-q", "--unmerged", "--refresh"]);
  await rename(draft, preparedPath(folder));
}

/** Once the files are in place, so that the index has their times. */
export async function replaceIndex(git: Git, records: readonly string[], folder: string): Promise<void> {
  if (records.length === 0) return;
  await prepareIndex(git, records, folder);
  const index = await indexPath(git);
  await copyFile(preparedPath(folder), `${index}.lock`, constants.COPYFILE_EXCL);
  trace(`Writing ${index}`);
  await rename(`${index}.lock`, index);
}

/** Removes the lock if an interrupted `replaceIndex` has left it. */
export async function releaseIndex(git: Git, folder: string): Promise<void> {
  const path = `${await indexPath(git)}.lock`;
  const [held, prepared] = await Promise.all([path, preparedPath(folder)].map((file) => unlessMissing(readFile(file))));
  if (held && prepared?.subarray(0, held.length).equals(held)) await rm(path);
}

function indexPath(git: Git): Promise<string> {
  return git.text(["rev-parse", "--path-format=absolute", "--git-path", "index"]);
}

function preparedPath(folder: string): string {
  return join(folder, "index");
}
