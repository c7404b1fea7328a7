import { existsSync } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { git, gitRecords } from "./git.ts";

export interface Repository {
  readonly name: string;
  readonly path: string;
  readonly isSubmodule?: boolean;
}

export interface Workspace {
  readonly root: string;
  readonly repositories: readonly Repository[];
  /** How many more there are, past the limit. */
  readonly unreadRepositories: number;
}

const MAX_REPOSITORIES = 32;

/** The repositories that somebody in `directory` works on, or `undefined` when there are none. */
export async function findWorkspace(directory: string, deadline: AbortSignal): Promise<Workspace | undefined> {
  const folder = await realpath(directory);
  const top = repositoryTop(folder);
  const children = await childRepositories(folder);
  // When git cannot tell, the enclosing repository stays in, and reading it reports the failure.
  const independent = top ? await withoutOwnParts(folder, children, deadline).catch(() => []) : children;

  if (independent.length >= (folder === top ? 2 : 1)) return workspace(folder, children);
  if (!top) return undefined;
  const submodules = await submodulesAmong(top, await childRepositories(top), deadline).catch(() => []);
  return workspace(top, [{ name: basename(top), path: top }, ...submodules]);
}

/** The nearest folder, from `folder` upwards, that is the top of a repository or a worktree. */
export function repositoryTop(folder: string): string | undefined {
  if (isRepository(folder)) return folder;
  return dirname(folder) === folder ? undefined : repositoryTop(dirname(folder));
}

function workspace(root: string, found: readonly Repository[]): Workspace {
  const repositories = found.slice(0, MAX_REPOSITORIES);
  return { root, repositories, unreadRepositories: found.length - repositories.length };
}

function isRepository(folder: string): boolean {
  return existsSync(join(folder, ".git"));
}

async function childRepositories(folder: string): Promise<Repository[]> {
  const children = (await readdir(folder)).sort().map((name) => ({ name, path: join(folder, name) }));
  return children.filter(({ path }) => isRepository(path));
}

/** Drops the submodules and worktrees of the repository around `cwd`: they do not make it a mere container. */
async function withoutOwnParts(cwd: string, children: Repository[], deadline: AbortSignal): Promise<Repository[]> {
  if (children.length === 0) return [];
  const submodules = (await submodulesAmong(cwd, children, deadline)).map(({ name }) => name);
  const worktrees = (await git({ cwd, deadline }, ["worktree", "list", "--porcelain"])).split("\n");
  return children.filter(({ name, path }) => !submodules.includes(name) && !worktrees.includes(`worktree ${path}`));
}

async function submodulesAmong(cwd: string, children: Repository[], deadline: AbortSignal): Promise<Repository[]> {
  if (children.length === 0) return [];
  const pathspecs = children.map(({ name }) => `:(literal)${name}`);
  const entries = await gitRecords({ cwd, deadline }, ["ls-files", "--stage", "-z", "--", ...pathspecs]);
  const links = entries.map((entry) => /^160000 [^\t]+\t(.*)$/s.exec(entry)?.[1]);
  return children.filter(({ name }) => links.includes(name)).map((child) => ({ ...child, isSubmodule: true }));
}
