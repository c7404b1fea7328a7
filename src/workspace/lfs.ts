// The agent works on the real content of LFS files, and the branch holds pointers.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type GitPath, joinRecords, quotePath, splitRecords, toText } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { type Entry, isRegularFile } from "./trees.ts";

/** Those of `entries` that LFS manages, with the working tree's content in place of their pointers. */
export async function withLfsContent(repository: Repository, entries: readonly Entry[]): Promise<Entry[]> {
  const managed = await lfsPaths(repository, entries);
  const present = entries.filter(({ path }) => managed.has(path) && existsSync(join(repository.root, toText(path))));
  if (present.length === 0) return [];
  const input = present.map(({ path }) => `${quotePath(path)}\n`).join("");
  const oids = await repository.git.lines(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input });
  return present.map((entry, index) => ({ ...entry, oid: oids[index] ?? entry.oid }));
}

async function lfsPaths(repository: Repository, entries: readonly Entry[]): Promise<Set<GitPath>> {
  const files = entries.filter(isRegularFile).map(({ path }) => path);
  if (files.length === 0 || !(await repository.setting("filter.lfs.clean"))) return new Set();
  const input = joinRecords(files);
  const answers = splitRecords(await repository.git.bytes(["check-attr", "-z", "--stdin", "filter"], { input }));
  return new Set(files.filter((_, index) => answers[index * 3 + 2] === "lfs"));
}
