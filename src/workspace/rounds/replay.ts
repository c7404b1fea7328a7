// Repeats commits on another commit, in the container's history. The files are always those of one three-way merge.

import { posix } from "node:path";
import { findPending } from "../apply/pending.ts";
import type { Origin } from "../collect/translate.ts";
import type { Commit } from "../git/commits.ts";
import { parseCommits, writeCommit } from "../git/commits.ts";
import { editTree } from "../git/edit-tree.ts";
import type { Git } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import { toGitPath } from "../git/paths.ts";
import { diffCommits, diffTrees, isBlob } from "../git/trees.ts";
import { authoredBy } from "../repository.ts";
import type { Scratch } from "../scratch.ts";
import { CONFLICT_LIST, conflictList, LABELS, WITH_MARKS } from "./conflicts.ts";
import type { Merged, Side } from "./merger.ts";
import { Merger } from "./merger.ts";

/** One side's commits, oldest first. Each follows on the one before, whatever parents it names. */
export interface Series {
  readonly side: Side;
  /** What the first follows on: a commit or a tree. */
  readonly base: string;
  readonly commits: readonly Commit[];
}

export interface Replayed {
  readonly tip: string;
  readonly conflicts: readonly GitPath[];
}

export class Replayer {
  private constructor(
    private readonly git: Git,
    private readonly merger: Merger,
    private readonly origin: Origin,
  ) {}

  static async open(scratch: Scratch, origin: Origin): Promise<Replayer> {
    const git = scratch.git.with(authoredBy(await scratch.repository.identity()));
    return new Replayer(git, await Merger.open(scratch, origin.baseline.commit), origin);
  }

  /** Moves the agent's work from `base` to `onto`. */
  async rebase(tip: string, { base, onto }: { base: string; onto: string }): Promise<Replayed> {
    if (base === onto) return { tip, conflicts: [] };
    return this.replay({ side: "agent", base, commits: await this.readWork(base, tip) }, onto);
  }

  /** Commits that fit stay apart, and those that add nothing are dropped. Those that conflict become one, the last. */
  async replay(series: Series, onto: string): Promise<Replayed> {
    const { git } = this;
    const last = series.commits.at(-1);
    if (!last) return { tip: onto, conflicts: [] };
    const merge = (base: string, change: string, target: string): Promise<Merged> =>
      this.merger.merge(
        base,
        series.side === "agent" ? { agent: change, user: target } : { agent: target, user: change },
      );

    const whole = await merge(series.base, last.tree, onto);
    let [tip, tree, previous] = [onto, await git.treeOf(onto), series.base];
    // As when the commits have been squashed into `onto`.
    const addsNothing = whole.tree === tree && whole.conflicts.length === 0;
    const add = async (commit: Commit, next: string): Promise<void> => {
      if (next !== tree) tip = await writeCommit(git, { ...commit, tree: next, parents: [tip] });
      tree = next;
    };
    const conflicting: Commit[] = [];
    const oneByOne = addsNothing || series.commits.length === 1 ? [] : series.commits;
    for (const commit of oneByOne) {
      const merged = await merge(previous, commit.tree, tip);
      previous = commit.tree;
      if (merged.conflicts.length > 0) conflicting.push(commit);
      else await add(commit, merged.tree);
    }
    const usersTree = series.side === "user" ? last.tree : onto;
    await add(joinCommits(conflicting) ?? last, await this.listUnmarked(whole, onto, usersTree));
    return { tip, conflicts: [...new Set(whole.conflicts.flatMap(({ paths }) => paths))] };
  }

  /** As on the branch, a commit with the marks of an earlier update is one with the commit that resolves them. */
  private async readWork(base: string, tip: string): Promise<Commit[]> {
    const { git, origin } = this;
    const pending = await findPending(git, base, tip);
    const ids = await git.lines(["rev-list", "--first-parent", "--reverse", pending.tip, `^${base}`]);
    const marks = origin.baseline.hasMetConflicts ? await diffCommits(git, base, ids, WITH_MARKS) : undefined;
    const commits: Commit[] = [];
    for (const [index, commit] of (await parseCommits(git, ids)).entries()) {
      const unresolved = marks?.get(ids[index - 1] ?? "")?.length ? commits.pop() : undefined;
      commits.push({ ...(unresolved ?? commit), tree: commit.tree });
    }
    return commits;
  }

  /** Returns the tree with a list of the conflicts that no file shows, and the user's side of each binary one. */
  private async listUnmarked({ tree, conflicts }: Merged, onto: string, usersTree: string): Promise<string> {
    const { git, origin } = this;
    if (conflicts.length === 0) return tree;
    const marked = new Set((await diffTrees(git, onto, tree, WITH_MARKS)).map(({ path }) => path));
    const unmarked = conflicts.filter(({ paths }) => !paths.some((path) => marked.has(path)));
    if (unmarked.length === 0) return tree;
    const path = posix.join(origin.scope.sources[0] ?? "", CONFLICT_LIST);
    const { stdout: earlier } = await git.attempt(["cat-file", "blob", `${tree}:${path}`]);
    const list = Buffer.from(conflictList(unmarked.map(({ description }) => description)), "latin1");
    const oid = await git.text(["hash-object", "-w", "--stdin"], { input: Buffer.concat([earlier, list]) });
    const paths = new Set(unmarked.flatMap((conflict) => conflict.paths));
    const usersVersions = (await diffTrees(git, tree, usersTree))
      .filter((file) => paths.has(file.path) && isBlob(file) && isBlob(file.before))
      .map((file) => ({ ...file, path: `${file.path}~${LABELS.user}` }));
    return editTree(git, tree, [{ mode: "100644", oid, path: toGitPath(path) }, ...usersVersions]);
  }
}

/** One commit with the first's author, the last's files, and all their messages. */
export function joinCommits(commits: readonly Commit[]): Commit | undefined {
  const [first, last] = [commits[0], commits.at(-1)];
  const message = commits.map((commit) => commit.message.replace(/\n*$/, "\n")).join("\n");
  return first && last && { ...first, tree: last.tree, message };
}
