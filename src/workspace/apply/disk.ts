import type { BigIntStats } from "node:fs";
import { lstatSync } from "node:fs";
import { hasErrorCode } from "../../support/errors.ts";
import type { GitPath } from "../git/paths.ts";
import { foldersAbove, toGitPath } from "../git/paths.ts";

/** As bytes, since a file's name need not be UTF-8. */
export function pathOnDisk(root: string, path: GitPath): Buffer {
  return Buffer.from(`${toGitPath(root)}/${path}`, "latin1");
}

/** Of a link itself. Nothing for a path that does not exist. */
export function statOf(path: Buffer): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true });
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** Nothing for a path that leads through a link, since that is some other file. */
export function statInside(root: string, path: GitPath): BigIntStats | undefined {
  const isDirect = foldersAbove(path).every((folder) => statOf(pathOnDisk(root, folder))?.isDirectory());
  return isDirect ? statOf(pathOnDisk(root, path)) : undefined;
}
