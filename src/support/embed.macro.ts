// These run at build time, and their results become constants. Paths start at the project's root.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const PROJECT = join(import.meta.dir, "../..");
const BUILD_FLAGS = {
  /** For any Bun to run from its command line. */
  script: ["--target=bun", "--minify"],
  /** For OpenCode to load, and its user to read. */
  plugin: ["--target=node", "--format=esm"],
} as const;

/** A program and all that it imports, as one text. */
export function bundle(entry: string, kind: keyof typeof BUILD_FLAGS): string {
  // A macro may not call `Bun.build`.
  const argv = [process.execPath, "build", entry, ...BUILD_FLAGS[kind]];
  const { success, stdout, stderr } = Bun.spawnSync(argv, { cwd: PROJECT });
  if (!success) throw new Error(`Cannot bundle ${entry}\n${stderr}`);
  return stdout.toString();
}

/** The text of each file that matches, by its path inside the folder. */
export function readAssets(folder: string, pattern: string): Record<string, string> {
  const root = join(PROJECT, folder);
  const paths = [...new Bun.Glob(pattern).scanSync(root)].sort();
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(root, path), "utf8")]));
}
