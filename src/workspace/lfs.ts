// The agent works on the real content of LFS files, and the branch holds pointers.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../support/files.ts";
import { readFilterAttributes } from "./attributes.ts";
import { type GitPath, quotePath, toText } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { type Entry, isRegularFile } from "./trees.ts";

export interface LfsFiles {
  /** With the working tree's content in place of their pointers. */
  readonly withContent: readonly Entry[];
  /** Those whose content the working tree lacks. */
  readonly pointers: readonly GitPath[];
}

const POINTER_START = "version https://git-lfs.github.com/spec/";
const LARGEST_POINTER_BYTES = 1024;

/** Those of `admitted` that LFS manages. `all` has the repository's other files too. */
export async function findLfsFiles(
  repository: Repository,
  admitted: readonly Entry[],
  all: readonly Entry[],
): Promise<LfsFiles> {
  const isSetUp = Boolean(await repository.setting("filter.lfs.clean"));
  const managed = isSetUp || (await namesLfs(repository, all)) ? await managedAmong(repository, admitted) : [];
  const present: Entry[] = [];
  const pointers: GitPath[] = [];
  for (const entry of managed) {
    if (await lacksContent(join(repository.root, toText(entry.path)))) pointers.push(entry.path);
    else present.push(entry);
  }
  if (!isSetUp || present.length === 0) return { withContent: [], pointers };
  const input = present.map(({ path }) => `${quotePath(path)}\n`).join("");
  const oids = await repository.git.lines(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input });
  return { withContent: present.map((entry, index) => ({ ...entry, oid: oids[index] ?? entry.oid })), pointers };
}

/** Spares other repositories a look at the attributes of every file. */
async function namesLfs({ root }: Repository, entries: readonly Entry[]): Promise<boolean> {
  const files = entries.filter((entry) => entry.path.endsWith(".gitattributes") && isRegularFile(entry));
  for (const { path } of files) if ((await readText(join(root, toText(path))))?.includes("filter=lfs")) return true;
  return false;
}

async function managedAmong(repository: Repository, entries: readonly Entry[]): Promise<Entry[]> {
  const files = entries.filter(isRegularFile);
  if (files.length === 0) return [];
  const filters = await readFilterAttributes(
    repository.git,
    files.map(({ path }) => path),
    "disk",
  );
  return files.filter((_, index) => filters[index] === "lfs");
}

async function lacksContent(path: string): Promise<boolean> {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) return true;
  return found.size <= LARGEST_POINTER_BYTES && Boolean((await readText(path))?.startsWith(POINTER_START));
}
