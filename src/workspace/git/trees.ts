import type { Git } from "./git.ts";
import { type GitPath, splitRecords } from "./paths.ts";

export const ABSENT = "000000";
export const SUBMODULE = "160000";
const EMPTY_BLOBS = [Bun.SHA1, Bun.SHA256].map((algorithm) => algorithm.hash("blob 0\0", "hex"));

/** A file in a tree. As a change, the mode `ABSENT` removes it. */
export interface Entry {
  readonly mode: string;
  readonly oid: string;
  readonly path: GitPath;
}

export interface Change extends Entry {
  readonly before: Entry;
}

export function isRegularFile({ mode }: Entry): boolean {
  return mode.startsWith("100");
}

export function isBlob({ mode }: Entry): boolean {
  return mode !== ABSENT && mode !== SUBMODULE;
}

export function isEmptyBlob(oid: string): boolean {
  return EMPTY_BLOBS.includes(oid);
}

export function removalOf(entry: Entry): Entry {
  return { ...entry, mode: ABSENT };
}

export async function listTree(git: Git, tree: string): Promise<Entry[]> {
  return splitRecords(await git.bytes(["ls-tree", "-r", "-z", "--full-tree", tree])).map((record) => {
    const tab = record.indexOf("\t");
    return {
      mode: record.slice(0, 6),
      oid: record.slice(record.indexOf(" ", 7) + 1, tab),
      path: record.slice(tab + 1),
    };
  });
}

const RAW_DIFF = ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];

/** The changes that turn one tree into another. `only` has options of git's that select among them. */
export async function diffTrees(git: Git, from: string, to: string, only: readonly string[] = []): Promise<Change[]> {
  return parseRawDiffs(await git.bytes([...RAW_DIFF, ...only, from, to])).get("") ?? [];
}

/** The changes from `base` to each commit, in one run of git. */
export function diffCommits(
  git: Git,
  base: string,
  commits: readonly string[],
  only: readonly string[] = [],
): Promise<Map<string, Change[]>> {
  return diffPairs(
    git,
    commits.map((commit) => [base, commit]),
    only,
  );
}

/** The same with a base for each commit. */
export async function diffPairs(
  git: Git,
  pairs: readonly (readonly [base: string, commit: string])[],
  only: readonly string[] = [],
): Promise<Map<string, Change[]>> {
  const input = pairs.map(([base, commit]) => `${commit} ${base}\n`).join("");
  // Otherwise git writes each commit's lines by themselves, which takes longer than comparing.
  return parseRawDiffs(
    await git.bytes([...RAW_DIFF, ...only, "--always", "--stdin"], { input, env: { GIT_FLUSH: "0" } }),
  );
}

/** For `git update-index --index-info`. Removals go first, so that a file can take a folder's place. */
export function indexRecords(changes: readonly Entry[]): string[] {
  const ordered = changes.toSorted((a, b) => Number(b.mode === ABSENT) - Number(a.mode === ABSENT));
  return ordered.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}`);
}

function parseRawDiffs(output: Buffer): Map<string, Change[]> {
  let changes: Change[] = [];
  const byCommit = new Map([["", changes]]);
  const records = splitRecords(output).values();
  for (const record of records) {
    if (record.startsWith(":")) {
      const [oldMode = "", mode = "", oldOid = "", oid = ""] = record.slice(1).split(" ");
      const path = records.next().value ?? "";
      changes.push({ mode, oid, path, before: { mode: oldMode, oid: oldOid, path } });
    } else {
      changes = [];
      byCommit.set(record, changes);
    }
  }
  return byCommit;
}
