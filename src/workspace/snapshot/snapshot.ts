import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { editTree } from "../git/edit-tree.ts";
import type { Git } from "../git/git.ts";
import { missingObjects } from "../git/objects.ts";
import { foldersAbove, type GitPath, toText } from "../git/paths.ts";
import { diffTrees, type Entry, listTree, removalOf } from "../git/trees.ts";
import type { Bounds } from "../history/bounds.ts";
import { type History, prepareHistory } from "../history/history.ts";
import type { Repository } from "../repository.ts";
import { isInSources, type Scope } from "../scope.ts";
import { ignoreRules } from "./ignore-rules.ts";
import { findLfsFiles } from "./lfs.ts";
import { type Omission, Walk } from "./walk.ts";

/** Where the agent starts, on both sides. */
export const Baseline = v.object({
  /** The host's HEAD, or a commit on top of it with the user's uncommitted edits. The branch starts here. */
  commit: v.string(),
  /** The same as the container has it: without hidden files, with the content of submodules and LFS files. */
  innerCommit: v.string(),
  /** Where the container's history is cut off. */
  shallow: Texts,
  /** A blob that lists the container's branches and tags. */
  refs: v.optional(v.string()),
  ignoreRules: v.string(),
  /** Blobs of the user's that an update has carried along, and that are a filter's output: its name, then the id. */
  filtered: v.optional(Texts),
  /** An update has left conflicts, now or earlier, so the work is searched for their marks. */
  hasMetConflicts: v.optional(v.boolean()),
});
export type Baseline = Parsed<typeof Baseline>;

export interface Snapshot {
  readonly baseline: Baseline;
  /** As the container gets them. */
  readonly files: readonly Entry[];
  readonly withheld: readonly string[];
  /** Absent where the baseline is another sandbox's. */
  readonly history?: History;
  readonly omissions: ReadonlyMap<GitPath, Omission>;
}

export interface SnapshotOptions {
  /** By default, all uncommitted edits are kept. */
  readonly keepsEdit?: (path: GitPath) => boolean;
  readonly bounds?: Bounds;
}

const EXPANSION_MESSAGE = "Start of the sandbox\n";
const SNAPSHOT_MESSAGE = "Snapshot of uncommitted changes\n\nThe sandbox started here. It is not the agent's work.\n";

/** Captures HEAD and the uncommitted files that `scope` admits. The host's tree, index and refs do not change. */
export async function takeSnapshot(
  repository: Repository,
  head: string,
  scope: Scope,
  { keepsEdit, bounds }: SnapshotOptions = {},
): Promise<Snapshot> {
  const walk = new Walk(repository, scope, keepsEdit);
  const [git, { tree, isDirty }] = await Promise.all([repository.committer(), walk.capture("", head)]);
  const [commit, entries, missing] = await Promise.all([
    isDirty ? git.commitTree(tree, [head], SNAPSHOT_MESSAGE) : head,
    listTree(git, tree),
    missingObjects(repository, [tree]),
  ]);
  const { admitted, hidden } = await walk.divide(entries, "", missing);
  const hasOwnFiles = admitted.some(({ path }) => isInSources(scope, toText(path)));
  if (!hasOwnFiles && (hidden.length > 0 || scope.sources[0])) throw nothingToCopy();
  const lfs = await findLfsFiles(repository, admitted, entries);
  for (const path of lfs.pointers) walk.omissions.set(path, "LFS content");
  const expanded = [...(await walk.expandSubmodules(admitted)), ...lfs.withContent];

  const [admittedTree, secretBlobs, rules] = await Promise.all([
    hidden.length > 0 ? editTree(git, tree, hidden.map(removalOf)) : tree,
    walk.hashUncommittedSecrets(),
    ignoreRules(repository, ignoreFilesAbove(admitted, hidden)),
  ]);
  const [history, innerTree] = await Promise.all([
    prepareHistory(repository, { commit, scope, admitted, hidden, admittedTree, secretBlobs }, bounds),
    expanded.length > 0 ? editTree(git, admittedTree, expanded) : admittedTree,
  ]);
  const innerCommit =
    innerTree === admittedTree ? history.commit : await git.commitTree(innerTree, [history.commit], EXPANSION_MESSAGE);
  return {
    baseline: { commit, innerCommit, shallow: history.shallow, refs: history.refs, ignoreRules: rules },
    history,
    files: expanded.length > 0 ? await listTree(git, innerTree) : admitted,
    withheld: omitted(walk, "tracked secret", "untracked secret", "untracked fixture"),
    omissions: walk.omissions,
  };
}

export function omitted({ omissions }: Pick<Snapshot, "omissions">, ...kinds: readonly Omission[]): string[] {
  return [...omissions].flatMap(([path, kind]) => (kinds.includes(kind) ? toText(path) : [])).sort();
}

/** The commit that the user had checked out, and whether the baseline adds their uncommitted files to it. */
export async function startingPoint(
  git: Git,
  { commit }: Pick<Baseline, "commit">,
): Promise<{ head: string; hasSnapshot: boolean }> {
  const [parent = "", ...message] = (
    await git.text(["show", "-s", "--no-show-signature", "--format=%P%n%B", commit])
  ).split("\n");
  const hasSnapshot = message.join("\n") === SNAPSHOT_MESSAGE;
  return { head: hasSnapshot ? parent : commit, hasSnapshot };
}

/** The files whose state on the host is in none of the commits that the sandbox has had. */
export async function changesMissingFromSandbox(
  repository: Repository,
  scope: Scope,
  commits: readonly string[],
): Promise<string[]> {
  const walk = new Walk(repository, scope);
  const { tree } = await walk.capture("", "HEAD");
  const differences = await Promise.all([...new Set(commits)].map((commit) => diffTrees(repository.git, commit, tree)));
  const everywhere = differences
    .map((changes) => new Set(changes.map(({ path }) => path)))
    .reduce((a, b) => a.intersection(b));
  return [...everywhere].filter((path) => walk.judge(path) === "admitted").map(toText);
}

function ignoreFilesAbove(admitted: readonly Entry[], hidden: readonly Entry[]): string[] {
  const ignoreFiles = hidden.filter(({ path }) => /(^|\/)\.gitignore$/.test(path));
  if (ignoreFiles.length === 0) return [];
  const folders = new Set(admitted.flatMap(({ path }) => foldersAbove(path)));
  return ignoreFiles
    .filter(({ path }) => foldersAbove(path).every((f) => folders.has(f)))
    .map(({ path }) => toText(path));
}

function nothingToCopy(): PatchlabError {
  return new PatchlabError("No file would reach the sandbox", {
    hints: ["Check --include and --exclude, and that git does not ignore the source folder"],
  });
}
