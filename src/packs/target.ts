import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { openCodeFolders } from "../opencode/paths.ts";
import type { Environment } from "../support/process.ts";

export const PROJECT_FOLDER = ".opencode";
/** The later one wins. */
export const CONFIG_NAMES: readonly string[] = ["opencode.json", "opencode.jsonc"];

/** A folder from which OpenCode loads agents and skills. */
export interface Target {
  readonly scope: "project" | "global";
  readonly folder: string;
}

export function globalTarget(env: Environment = process.env): Target {
  return { scope: "global", folder: openCodeFolders(env).config };
}

/** The nearest `.opencode` in the repository, or else a new one at its top. Outside a repository, the one in `cwd`. */
export function projectTarget(cwd: string): Target {
  const candidates = foldersUpToRepository(cwd).map((folder) => join(folder, PROJECT_FOLDER));
  return { scope: "project", folder: candidates.find(existsSync) ?? candidates.at(-1) ?? join(cwd, PROJECT_FOLDER) };
}

/** The folders whose config OpenCode reads when started in `start`, nearest first. */
export function foldersUpToRepository(start: string): string[] {
  const folders = [start];
  for (let folder = start; !existsSync(join(folder, ".git")); folder = dirname(folder)) {
    if (folder === dirname(folder)) return [start];
    folders.push(dirname(folder));
  }
  return folders;
}

/** The config file inside the folder that has precedence, or the one to create. */
export function configPathIn(folder: string): string {
  return CONFIG_NAMES.map((name) => join(folder, name)).findLast(existsSync) ?? join(folder, "opencode.json");
}
