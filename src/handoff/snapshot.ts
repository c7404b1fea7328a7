// Remembers the content of a working tree, to tell later what changed, whatever was staged or committed between.
// It works on a private index and object folder, so the repository gains nothing.
import { copyFile, lstat, mkdir, stat, utimes, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { unlessMissing } from "../support/files.ts";
import { type GitPlace, git, gitRecords, WITHOUT_TURN_LOG } from "./git.ts";

export interface FileSnapshot {
  readonly repository: string;
  readonly scratch: string;
  readonly tree: string;
  /** Uncommitted files that are too large to copy on every turn, with their size and time. */
  readonly largeFiles: ReadonlyMap<string, string>;
}

export interface SnapshotChange {
  readonly path: string;
  /** Such as `modified (+2 -1)`. */
  readonly diffStat: string;
}

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_UNCOMMITTED_FILES = 5000;
const VERBS: Readonly<Record<string, string>> = { A: "added", D: "deleted" };

/** `scratch` is a folder that the caller removes when it is done with the snapshot. */
export async function takeSnapshot(repository: string, scratch: string, deadline: AbortSignal): Promise<FileSnapshot> {
  const paths = await git({ cwd: repository, deadline }, ["rev-parse", "--git-path", "index", "--git-path", "objects"]);
  const [index = "", objects = ""] = paths.split("\n").map((path) => resolve(repository, path));
  await mkdir(join(scratch, "objects/info"), { recursive: true });
  await writeFile(join(scratch, "objects/info/alternates"), `${objects}\n`);
  await unlessMissing(copyIndex(index, join(scratch, "index")));
  return capture(repository, scratch, deadline);
}

export async function changesSince(before: FileSnapshot, deadline: AbortSignal): Promise<SnapshotChange[]> {
  const after = await capture(before.repository, before.scratch, deadline);
  const changes = await compareTrees(
    privatePlace(before.repository, before.scratch, deadline),
    before.tree,
    after.tree,
  );
  for (const path of [...before.largeFiles.keys(), ...after.largeFiles.keys()]) {
    if (before.largeFiles.get(path) !== after.largeFiles.get(path)) changes.set(path, "changed (large file)");
  }
  return [...changes].map(([path, diffStat]) => ({ path, diffStat }));
}

/** Git re-reads files that are as new as the index, so the copy must not look newer than the original. */
async function copyIndex(from: string, to: string): Promise<void> {
  const { atime, mtime } = await stat(from);
  await copyFile(from, to);
  await utimes(to, atime, mtime);
}

function privatePlace(cwd: string, scratch: string, deadline: AbortSignal): GitPlace {
  const env = { GIT_INDEX_FILE: join(scratch, "index"), GIT_OBJECT_DIRECTORY: join(scratch, "objects") };
  return { cwd, deadline, env };
}

async function capture(repository: string, scratch: string, deadline: AbortSignal): Promise<FileSnapshot> {
  const place = privatePlace(repository, scratch, deadline);
  const listing = ["ls-files", "-z", "--modified", "--others", "--exclude-standard", ...WITHOUT_TURN_LOG];
  // A final slash marks a nested repository. Sorting removes a file before the folder that replaced it is added.
  const paths = (await gitRecords(place, listing)).filter((path) => !path.endsWith("/")).sort();
  if (paths.length > MAX_UNCOMMITTED_FILES) throw new Error(`more than ${MAX_UNCOMMITTED_FILES} files are uncommitted`);

  const largeFiles = new Map<string, string>();
  for (const path of paths) {
    const file = await unlessMissing(lstat(join(repository, path)));
    if (file && file.size > MAX_FILE_BYTES) largeFiles.set(path, `${file.size} ${file.mtimeMs}`);
  }
  const input = paths.flatMap((path) => (largeFiles.has(path) ? [] : `${path}\0`)).join("");
  if (input) await git(place, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], input);
  return { repository, scratch, tree: await git(place, ["write-tree", "--missing-ok"]), largeFiles };
}

async function compareTrees(place: GitPlace, before: string, after: string): Promise<Map<string, string>> {
  if (before === after) return new Map();
  const compare = (format: string): Promise<string[]> =>
    gitRecords(place, ["diff-tree", "-r", "-z", format, before, after]);
  // `letters` alternates between a status letter and its path.
  const [letters, counts] = await Promise.all([compare("--name-status"), compare("--numstat")]);
  const changes = counts.map((count, index): [string, string] => {
    const [added, deleted, ...path] = count.split("\t");
    const verb = VERBS[letters[index * 2] ?? ""] ?? "modified";
    return [path.join("\t"), `${verb} (${added === "-" ? "binary" : `+${added} -${deleted}`})`];
  });
  return new Map(changes);
}
