// git rewrites a file in place, and a full disk would cut it short. So it writes them elsewhere, and we rename them.

import {
  accessSync,
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { hasErrorCode } from "../../support/errors.ts";
import { trace } from "../../support/trace.ts";
import type { Git } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import { foldersAbove, joinRecords, quotePath, toText } from "../git/paths.ts";
import type { Entry } from "../git/trees.ts";
import { ABSENT, diffTrees, SUBMODULE } from "../git/trees.ts";
import { pathOnDisk, statInside, statOf } from "./disk.ts";

export interface StagedFiles {
  readonly root: string;
  /** Holds the new version of each written file, at its own path. */
  readonly staging: string;
  readonly changes: readonly Entry[];
  /** The ids of the changed files' content, before and after. git has them, so replacing one loses nothing. */
  readonly knownContent: ReadonlySet<string>;
}

/** Checks out what differs between two trees into a new folder under `folder`, through the repository's filters. */
export async function stageFiles(
  git: Git,
  { before, after }: { readonly before: string; readonly after: string },
  folder: string,
): Promise<StagedFiles> {
  const [changes, earlier, staging] = await Promise.all([
    diffTrees(git, before, after),
    diffTrees(git, after, before),
    mkdtemp(join(folder, "files-")),
  ]);
  const input = joinRecords(changes.filter(isWritten).map(({ path }) => path));
  const checkOut = ["checkout-index", `--prefix=${staging}/`, "-z", "--stdin"];
  await git.withIndex(after, (indexed) => indexed.text(checkOut, { input }));
  for (const { path } of changes) requireWritableFolder(git.folder, path);
  const knownContent = new Set([...changes, ...earlier].map(({ oid }) => oid));
  return { root: git.folder, staging, changes, knownContent };
}

/** The files that would be replaced or removed, and whose content is neither the old nor the new. */
export async function findChangedFiles(git: Git, { root, changes, knownContent }: StagedFiles): Promise<GitPath[]> {
  const unknown = async (paths: readonly GitPath[], ...flags: string[]): Promise<GitPath[]> => {
    if (paths.length === 0) return [];
    const input = paths.map((path) => `${quotePath(path)}\n`).join("");
    const ids = await git.lines(["hash-object", ...flags, "--stdin-paths"], { input });
    return paths.filter((_, index) => !knownContent.has(ids[index] ?? ""));
  };
  const paths = changes.map(({ path }) => path);
  const files = paths.filter((path) => statInside(root, path)?.isFile());
  // git leaves the line ends of a file that was committed with CRLF, and `hash-object` does not know which those are.
  const changed = await unknown(await unknown(files), "--no-filters");
  for (const path of paths.filter((candidate) => statInside(root, candidate)?.isSymbolicLink())) {
    const input = readlinkSync(pathOnDisk(root, path), "buffer");
    if (!knownContent.has(await git.text(["hash-object", "--stdin"], { input }))) changed.push(path);
  }
  return changed;
}

export function moveFilesIntoPlace({ root, staging, changes }: StagedFiles, skipped: ReadonlySet<GitPath>): void {
  const pending = changes.filter(({ path }) => !skipped.has(path));
  // Removals go first, so that a file and a folder can take each other's place.
  for (const { path } of pending.filter(({ mode }) => mode === ABSENT)) removeFile(root, path);
  for (const { path } of pending.filter(isWritten)) {
    for (const folder of foldersAbove(path)) {
      // This fails on a file or a link in the folder's place, so nothing is written through a link.
      if (!statOf(pathOnDisk(root, folder))?.isDirectory()) mkdirSync(pathOnDisk(root, folder));
    }
    if (statOf(pathOnDisk(root, path))?.isDirectory()) removeEmptyFolders(root, path);
    trace(`Writing ${join(root, toText(path))}`);
    moveFile(pathOnDisk(staging, path), pathOnDisk(root, path));
  }
}

function isWritten({ mode }: Entry): boolean {
  return mode !== ABSENT && mode !== SUBMODULE;
}

function requireWritableFolder(root: string, path: GitPath): void {
  const nearest = foldersAbove(path).findLast((folder) => statInside(root, folder)?.isDirectory()) ?? "";
  accessSync(pathOnDisk(root, nearest), constants.W_OK);
}

/** With the folders that this leaves empty, as git does. */
function removeFile(root: string, path: GitPath): void {
  if (statInside(root, path)?.isDirectory() === false) unlinkSync(pathOnDisk(root, path));
  for (const folder of foldersAbove(path).reverse()) {
    const stats = statInside(root, folder);
    if (!stats) continue;
    const isCurrent = join(root, toText(folder)) === process.cwd();
    if (!stats.isDirectory() || isCurrent || readdirSync(pathOnDisk(root, folder)).length > 0) return;
    rmdirSync(pathOnDisk(root, folder));
  }
}

/** Fails on any file in them. */
function removeEmptyFolders(root: string, path: GitPath): void {
  for (const name of readdirSync(pathOnDisk(root, path), "latin1")) {
    if (statOf(pathOnDisk(root, `${path}/${name}`))?.isDirectory()) removeEmptyFolders(root, `${path}/${name}`);
  }
  rmdirSync(pathOnDisk(root, path));
}

function moveFile(from: Buffer, to: Buffer): void {
  try {
    renameSync(from, to);
  } catch (error) {
    // A linked worktree can be on another disk than its repository.
    if (!hasErrorCode(error, "EXDEV")) throw error;
    const beside = Buffer.concat([to.subarray(0, to.lastIndexOf("/") + 1), Buffer.from(".patchlab-apply.tmp")]);
    rmSync(beside, { force: true });
    try {
      if (statOf(from)?.isSymbolicLink()) symlinkSync(readlinkSync(from, "buffer"), beside);
      else copyFileSync(from, beside);
      renameSync(beside, to);
    } finally {
      rmSync(beside, { force: true });
    }
  }
}
