import { messageOf } from "../support/errors.ts";
import { type GitPlace, git, WITHOUT_TURN_LOG } from "./git.ts";
import type { Repository } from "./workspace.ts";

export interface RepositoryState {
  readonly repo: Pick<Repository, "name" | "path">;
  /** The commit that `status` and `diffStat` start from, when it is not HEAD. */
  readonly baseline?: string;
  readonly status: string;
  readonly diffStat: string;
  readonly log: string;
  /** Why some of the above could not be read. An empty field then proves nothing. */
  readonly error?: string;
}

export interface StateOptions {
  readonly logLimit: number;
  /** A commit or ref. Everything since it counts as changed, committed or not. */
  readonly baseline?: string;
  readonly deadline: AbortSignal;
}

/** Never rejects: what git could not answer is in `error`. */
export async function readRepositoryState(repository: Repository, options: StateOptions): Promise<RepositoryState> {
  const place = { cwd: repository.path, deadline: options.deadline };
  let error: string | undefined;
  const orNothing = (reading: Promise<string>): Promise<string> =>
    reading.catch((cause) => {
      error ??= messageOf(cause);
      return "";
    });

  // A submodule has its own history; its parent shows whether it has moved since the baseline.
  const wantedBaseline = repository.isSubmodule ? undefined : options.baseline;
  const [uncommitted, head, baseline] = await Promise.all([
    orNothing(git(place, ["status", "--porcelain", "--untracked-files=normal", ...WITHOUT_TURN_LOG])),
    orNothing(findCommit(place, "HEAD")),
    wantedBaseline ? orNothing(findBaseline(place, wantedBaseline)) : "",
  ]);
  const [committed, diffStat, log] = await Promise.all([
    baseline && head && orNothing(committedChanges(place, baseline, head)),
    orNothing(diffStatSince(place, baseline || head)),
    head && orNothing(latestCommits(place, head, options.logLimit)),
  ]);
  const status = [uncommitted, committed].filter(Boolean).join("\n");
  const repo = { name: repository.name, path: repository.path };
  return { repo, ...(baseline && { baseline }), status, diffStat, log, ...(error && { error }) };
}

export function isClean({ status, error }: RepositoryState): boolean {
  return status === "" && error === undefined;
}

/** The commit's id, or nothing when there is none by that name, as with HEAD before the first commit. */
function findCommit(place: GitPlace, name: string): Promise<string> {
  return git(place, ["rev-list", "--max-count=1", "--ignore-missing", "--end-of-options", name, "--"]);
}

async function findBaseline(place: GitPlace, name: string): Promise<string> {
  const commit = await findCommit(place, name);
  if (!commit) throw new Error(`the baseline ${name} is not in this repository`);
  return commit;
}

async function committedChanges(place: GitPlace, baseline: string, head: string): Promise<string> {
  const changes = await git(place, ["diff-tree", "-r", "--name-status", baseline, head, ...WITHOUT_TURN_LOG]);
  return changes.replace(/^(\w)\t(.*)$/gm, "$1  $2 (committed)");
}

async function diffStatSince(place: GitPlace, commit: string): Promise<string> {
  const start = commit || (await git(place, ["hash-object", "-t", "tree", "--stdin"]));
  // Not `git diff`, which refreshes the index even when optional locks are off.
  const format = ["--stat=160", "--stat-graph-width=10", "--find-renames"];
  return git(place, ["diff-index", ...format, start, ...WITHOUT_TURN_LOG]);
}

function latestCommits(place: GitPlace, head: string, count: number): Promise<string> {
  const format = ["--format=%h %s", "--no-show-signature", "--encoding=UTF-8"];
  return git(place, ["log", `--max-count=${count}`, ...format, head, "--"]);
}
