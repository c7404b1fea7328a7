// Finds the folders of a source that may each hold a project.

import { type Dirent, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { hasErrorCode } from "../support/errors.ts";

/** Deep enough for `apps/web` and `src/services/api`. */
const DEPTH = 3;

/** What lies in these is not the project's own, or not needed for its tests. */
const PASSED_OVER =
  /^([._].*|node_modules|vendor(ed)?|third[-_]?party|external|deps|venv|target|dist|build|out|docs?|documentation|website|examples?|samples?|demos?|templates?|bench(es|marks?)?|perf(-.*)?|fuzz|playgrounds?|fixtures?|test-?data)$/i;
/** A project below one of these is a fixture. */
const TESTS = /^(tests?|specs?)$/i;

/** The names of the files in each folder, by its path from the root. Shallow folders come first. */
export function scanFolders(root: string, source: string): Map<string, string[]> {
  const found = new Map<string, string[]>();
  let level = [source];
  for (let depth = 0; depth <= DEPTH; depth++) {
    level = level.flatMap((folder) => {
      const entries = entriesOf(join(root, folder));
      const isOtherRepository = depth > 0 && entries.some(({ name }) => name === ".git");
      if (isOtherRepository) return [];
      const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
      found.set(folder, files);
      if (depth > 0 && TESTS.test(posix.basename(folder))) return [];
      const folders = entries.filter((entry) => entry.isDirectory() && !PASSED_OVER.test(entry.name));
      return folders.map(({ name }) => posix.join(folder, name)).sort();
    });
  }
  return found;
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    // Such as a database's volume, which belongs to root.
    if (hasErrorCode(error, "EACCES", "EPERM", "ENOENT", "ENOTDIR")) return [];
    throw error;
  }
}
