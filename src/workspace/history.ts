import type { GitPath } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { ABSENT, diffCommits } from "./trees.ts";

const RECENT_COMMITS = 50;

/**
 * Finds how far back the agent may look: recent commits from `tip`, whose own tree is known to be safe,
 * up to the first that holds a hidden path. Returns the commits whose parents stay behind.
 */
export async function historyBoundary(
  repository: Repository,
  tip: string,
  isHidden: (path: GitPath) => boolean,
): Promise<string[]> {
  // A partial clone would download every old version of every file.
  if (await repository.isPartialClone()) return [tip];
  const { git } = repository;
  const lines = await git.lines(["rev-list", "--date-order", "--parents", `--max-count=${RECENT_COMMITS}`, tip]);
  const parentsOf = new Map(lines.map((line) => line.split(" ")).map(([commit = "", ...parents]) => [commit, parents]));
  const differences = await diffCommits(git, tip, [...parentsOf.keys()]);
  const isSafe = (commit: string): boolean =>
    differences.get(commit)?.every(({ mode, path }) => mode === ABSENT || !isHidden(path)) ?? false;

  const boundary: string[] = [];
  const reached = new Set([tip]);
  for (const commit of reached) {
    const parents = parentsOf.get(commit) ?? [];
    // In a shallow clone, a commit that shows no parents may still name some.
    if (parents.length === 0 || !parents.every(isSafe)) boundary.push(commit);
    else for (const parent of parents) reached.add(parent);
  }
  return boundary;
}
