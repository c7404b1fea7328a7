// The agent works on the real content of LFS files, and the branch holds pointers.

import { existsSync, lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { readText } from "../../support/files.ts";
import { readFilterAttributes } from "../git/attributes.ts";
import { type GitPath, quotePath, toText } from "../git/paths.ts";
import { type Entry, isRegularFile } from "../git/trees.ts";
import type { Repository } from "../repository.ts";
import { gitFolderOf } from "../repository.ts";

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

/** The content in place of a pointer, if LFS is set up and has it. Asking LFS itself could start a download. */
export async function withLfsContent(repository: Repository, pointer: Entry): Promise<Entry> {
  const { git } = repository;
  if (!(await repository.setting("filter.lfs.clean"))) return pointer;
  if (Number(await git.text(["cat-file", "-s", pointer.oid])) > LARGEST_POINTER_BYTES) return pointer;
  const hash = /^oid sha256:([0-9a-f]{64})$/m.exec(await git.text(["cat-file", "blob", pointer.oid]))?.[1];
  if (!hash) return pointer;
  const storage = resolve(
    (await gitFolderOf(repository.root)) ?? "",
    (await repository.setting("lfs.storage")) ?? "lfs",
  );
  const path = join(storage, "objects", hash.slice(0, 2), hash.slice(2, 4), hash);
  return existsSync(path)
    ? { ...pointer, oid: await git.text(["hash-object", "-w", "--no-filters", "--", path]) }
    : pointer;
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
