import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Everything under a folder: files with their text, and folders with none. */
export function treeOf(folder: string) {
  const scan = (onlyFiles: boolean) => [...new Bun.Glob("**").scanSync({ cwd: folder, dot: true, onlyFiles })];
  const files = new Set(scan(true));
  const entries = scan(false).map((path) => [path, files.has(path) ? readFileSync(join(folder, path), "utf8") : null]);
  return Object.fromEntries(entries);
}
