// The difference between two commits, file by file.

import { readLines } from "../support/streams.ts";
import type { Git } from "./git/git.ts";
import { diffCommand } from "./patch.ts";

export interface DiffScope {
  readonly git: Git;
  readonly range: readonly [from: string, to: string];
  /** None for all files. */
  readonly pathspecs: readonly string[];
}

export interface FileDiff {
  readonly path: string;
  /** The same as `path`, unless it was renamed. */
  readonly oldPath: string;
  /** `retyped` is from a file to a link, for example. */
  readonly change: "added" | "deleted" | "renamed" | "retyped" | "modified";
  readonly oldMode: string;
  readonly mode: string;
  /** Lines; null for a binary file. */
  readonly insertions: number | null;
  readonly deletions: number | null;
}

const CHANGES: Readonly<Record<string, FileDiff["change"]>> = { A: "added", D: "deleted", R: "renamed", T: "retyped" };

/** In the order of git's patch. */
export async function listFileDiffs(
  { git, range, pathspecs }: DiffScope,
  renames: "--find-renames" | "--no-renames" = "--find-renames",
): Promise<FileDiff[]> {
  const output = await git.text(["diff-tree", "-r", "-z", renames, "--raw", "--numstat", ...range, "--", ...pathspecs]);
  const entries = [...output.matchAll(/:(\d+) (\d+) \w+ \w+ (?:R\d+\0([^\0]*)|(\w))\0([^\0]*)\0/gy)];
  const countsStart = entries.reduce((length, [entry]) => length + entry.length, 0);
  const counts = [...output.slice(countsStart).matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]*\0)?[^\0]*\0/gy)];
  const lines = (count: string | undefined): number | null => (count === "-" ? null : Number(count));
  return entries.map(([, oldMode = "", mode = "", oldPath, letter = "R", path = ""], index) => ({
    path,
    oldPath: oldPath ?? path,
    change: CHANGES[letter] ?? "modified",
    oldMode,
    mode,
    insertions: lines(counts[index]?.[1]),
    deletions: lines(counts[index]?.[2]),
  }));
}

/**
 * Hands over the patch of each of `files`, which are all that `listFileDiffs` gave. One patch is held at a time, and
 * one of over `mostCharacters` is passed over.
 */
export async function readPatches<File extends FileDiff>(
  { git, range, pathspecs }: DiffScope,
  files: readonly File[],
  mostCharacters: number,
  use: (file: File, patch: string) => void,
): Promise<void> {
  // git writes a change of type as a deletion and an addition.
  const sections = files.flatMap((file) => (file.change === "retyped" ? [file, file] : [file])).values();
  let current: File | undefined;
  let patch = "";
  const finish = (): void => {
    if (current && patch.length <= mostCharacters) use(current, patch);
    patch = "";
  };
  await git.pipe([...diffCommand(...range), "--", ...pathspecs], {}, async (output) => {
    for await (const line of readLines(output)) {
      // A line of a file's content begins with a sign or a space, so it is never taken for a header.
      const file = line.startsWith("diff --git ") ? sections.next().value : current;
      if (file !== current) finish();
      current = file;
      if (patch.length <= mostCharacters) patch += `${line}\n`;
    }
  });
  finish();
}
