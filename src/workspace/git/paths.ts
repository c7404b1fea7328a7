/** A path in a repository, one character for each byte, because file names need not be UTF-8. */
export type GitPath = string;

export function toGitPath(text: string): GitPath {
  return Buffer.from(text).toString("latin1");
}

export function toText(path: GitPath): string {
  return /[\x80-\xff]/.test(path) ? Buffer.from(path, "latin1").toString() : path;
}

/** Splits the output of a git command run with `-z`. */
export function splitRecords(output: Buffer): GitPath[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

export function joinRecords(records: readonly GitPath[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(""), "latin1");
}

/** C-style quoting, for the git commands that have no `-z`. */
export function quotePath(path: GitPath): string {
  return `"${path.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
}

/** `a/b/c` gives `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** Tells whether writing a path would replace one of `paths`: as itself, as a folder of it, or inside it. */
export function collidesWith(paths: Iterable<GitPath>): (path: GitPath) => boolean {
  const files = new Set(paths);
  const folders = new Set([...files].flatMap(foldersAbove));
  return (path) => files.has(path) || folders.has(path) || foldersAbove(path).some((folder) => files.has(folder));
}

/** From the root, which is the empty path, to the folder itself. */
export function foldersDownTo(folder: string): string[] {
  return [...new Set(["", ...foldersAbove(folder), folder])];
}
