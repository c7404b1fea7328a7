// A git that is killed leaves the lock of a ref behind, and no git can change that ref until it is removed.

import { existsSync, globSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Git } from "./git.ts";

/** git holds a ref's lock for an instant, so one this old has been left behind. */
const STALE_MS = 1000;

/** Returns whether it removed any. Only for refs that one of our own gits may have been changing. */
export async function removeStaleLocks(paths: readonly string[]): Promise<boolean> {
  if (!paths.some(existsSync)) return false;
  await Bun.sleep(STALE_MS);
  const stale = paths.filter((path) => ageOf(path) >= STALE_MS);
  for (const path of stale) await rm(path, { force: true });
  return stale.length > 0;
}

/** Frees the refs that match `patterns`, which only patchlab writes. Returns whether any was locked. */
export async function releaseOwnRefs(git: Git, patterns: readonly string[]): Promise<boolean> {
  const cwd = await git.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const own = patterns.flatMap((pattern) => globSync(`${pattern}.lock`, { cwd })).map((path) => join(cwd, path));
  // Deleting a ref locks the packed refs as well, in the same instant.
  const packed = ["packed-refs.new", "packed-refs.lock"]
    .map((name) => join(cwd, name))
    .filter((path) => own.some((other) => Math.abs(ageOf(path) - ageOf(other)) < STALE_MS));
  return removeStaleLocks([...packed, ...own]);
}

/** Not a number for a file that is gone. */
function ageOf(path: string): number {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.NaN);
}
