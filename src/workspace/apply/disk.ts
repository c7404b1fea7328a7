import type { BigIntStats } from "node:fs";
import { lstatSync } from "node:fs";
import { hasErrorCode } from "../../support/errors.ts";
import type { GitPath } from "../paths.ts";
import { toGitPath } from "../paths.ts";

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
