import { readFileSync } from "node:fs";
import { join } from "node:path";

const FOLDER = join(import.meta.dir, "../assets/sdd");

/** Runs at build time: the workflow's Markdown files, by path. */
export function readWorkflowAssets(): Record<string, string> {
  const names = [...new Bun.Glob("**/*.md").scanSync(FOLDER)].sort();
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(FOLDER, name), "utf8")]));
}
