// What a user can see of their machine, as values that two runs can be compared by.

import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import type { LocalUser } from "../helpers/local-user.ts";

export type Files = Record<string, string>;

/** Each file's kind and content. git's own folder is left out. */
export function filesIn(folder: string): Files {
  const describe = (path: string): [string, string][] => {
    const stats = lstatSync(join(folder, path));
    if (stats.isDirectory()) return [];
    if (stats.isSymbolicLink()) return [[path, `link to ${readlinkSync(join(folder, path))}`]];
    // The marks of a conflict name commits that are made for the occasion.
    const text = readFileSync(join(folder, path), "latin1").replace(/-g[0-9a-f]{40}/g, "");
    return [[path, `${stats.mode & 0o100 ? "program" : "file"} ${text}`]];
  };
  return Object.fromEntries(
    pathsIn(folder)
      .filter((path) => !path.startsWith(".git/"))
      .flatMap(describe),
  );
}

export async function repositoryState(user: LocalUser) {
  const [index, history, stash] = await Promise.all([
    user.git("ls-files", "--stage"),
    user.git("log", "--topo-order", "--format=%T %s"),
    user.git("stash", "list"),
  ]);
  return { files: filesIn(user.project), index, history, stash };
}

export async function sandboxIds(user: LocalUser): Promise<string[]> {
  return JSON.parse(await user.succeed("list", "--json")).map(({ id }: { id: string }) => id);
}

/** What should be gone after `gc`. */
export async function leftovers(user: LocalUser): Promise<string[]> {
  const stored = pathsIn(user.home).filter((path) => /\.tmp|^tmp\/|^\.patchlab\/([0-9a-f]{8}|patching\/)/.test(path));
  const inProject = pathsIn(user.project).filter((path) => /patchlab-|\.lock$/.test(path));
  const refs = (await user.run(["git", "for-each-ref", "refs/patchlab", "refs/heads/patchlab"])).stdout.split("\n");
  return [...stored, ...inProject, ...refs.filter(Boolean), ...user.containers().map(({ name }) => name)];
}

function pathsIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }).sort() : [];
}
