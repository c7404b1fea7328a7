// The commits that the user has added to a sandbox's branch, as the container may have them.

import type { Branch } from "../branches.ts";
import { asFiltered } from "../collect/filters.ts";
import type { Origin } from "../collect/translate.ts";
import { refusalRule } from "../collect/translate.ts";
import { filtersIn } from "../git/attributes.ts";
import type { Commit } from "../git/commits.ts";
import { parseCommits } from "../git/commits.ts";
import { editTree } from "../git/edit-tree.ts";
import { missingObjects } from "../git/objects.ts";
import type { GitPath } from "../git/paths.ts";
import type { Entry } from "../git/trees.ts";
import { ABSENT, diffCommits, isRegularFile } from "../git/trees.ts";
import type { Scratch } from "../scratch.ts";
import { withLfsContent } from "../snapshot/lfs.ts";
import { Walk } from "../snapshot/walk.ts";
import type { Series } from "./replay.ts";
import { joinCommits } from "./replay.ts";

export interface UserCommits {
  readonly branch: Branch;
  readonly series: Series;
  /** Changed paths that the sandbox may not see or could not hand back. */
  readonly leftOut: readonly GitPath[];
  /** For `Baseline.filtered`. */
  readonly filtered: readonly string[];
}

/** `head` is what the user has checked out. Its commits come with the baseline. */
export async function readUserCommits(
  scratch: Scratch,
  origin: Origin,
  branch: Branch,
  { workTip, head }: { workTip: string; head: string },
): Promise<UserCommits> {
  const { git, repository } = scratch;
  const { baseline, scope } = origin;
  const start = branch.placed ?? (await git.text(["merge-base", workTip, branch.commit]));
  const ids = await git.lines(["rev-list", "--first-parent", "--reverse", branch.commit, `^${start}`, `^${head}`]);
  const [own, sinceStart, sinceBaseline, isRefused, missing] = await Promise.all([
    parseCommits(git, ids),
    diffCommits(git, start, ids),
    diffCommits(git, baseline.commit, [start, ...ids]),
    refusalRule(repository, origin),
    missingObjects(repository, [start, ...ids]),
  ]);

  const changes = [...sinceBaseline.values(), ...sinceStart.values()].flat();
  const versions = changes.map((change) => (change.mode === ABSENT ? change.before : change));
  const { hidden } = await new Walk(repository, scope).divide(versions, "", missing);
  const barred = new Set([...hidden, ...versions.filter(isRefused)].map(({ path }) => path));
  const barredIn = (id: string): GitPath[] =>
    (sinceStart.get(id) ?? []).map(({ path }) => path).filter((path) => barred.has(path));

  const files = versions.filter((file) => isRegularFile(file) && !barred.has(file.path));
  const filterOf = await filtersIn(git, branch.commit, files);
  const innerTree = async (id: string): Promise<string> => {
    const entries: Entry[] = [];
    for (const change of (sinceBaseline.get(id) ?? []).filter(({ path }) => !barred.has(path))) {
      const isLfs = isRegularFile(change) && filterOf.get(change.path) === "lfs";
      entries.push(isLfs ? await withLfsContent(repository, change) : change);
    }
    return editTree(git, baseline.innerCommit, entries);
  };
  const commits: Commit[] = [];
  for (const [index, commit] of own.entries()) commits.push({ ...commit, tree: await innerTree(ids[index] ?? "") });

  // A file that ends up hidden may have had an innocent name on the way. Amended commits do not follow on the work.
  const staysApart = own[0]?.parents[0] === start && ids.every((id) => barredIn(id).length === 0);
  return {
    branch,
    series: {
      side: "user",
      base: await innerTree(start),
      commits: staysApart ? commits : [joinCommits(commits) ?? []].flat(),
    },
    leftOut: barredIn(branch.commit),
    filtered: asFiltered(files, filterOf),
  };
}
