import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import type { Parsed } from "../support/schemas.ts";
import { Texts } from "../support/schemas.ts";
import type { Git } from "./git.ts";
import { historyBoundary } from "./history.ts";
import { ignoreRules } from "./ignore-rules.ts";
import { withLfsContent } from "./lfs.ts";
import { foldersAbove, type GitPath, toText } from "./paths.ts";
import type { Repository } from "./repository.ts";
import type { Scope } from "./scope.ts";
import { holdsLogin, judgeBy, MAY_HOLD_LOGIN, type Visibility } from "./scope.ts";
import { diffTrees, type Entry, editTree, listTree, removalOf, SUBMODULE } from "./trees.ts";
import { localChanges, treeWith } from "./working-tree.ts";

/** Where the agent starts, on both sides. */
export const Baseline = v.object({
  /** The host's HEAD, or a commit on top of it with the user's uncommitted edits. The branch starts here. */
  commit: v.string(),
  /** The same as the container has it: without hidden files, with the content of submodules and LFS files. */
  innerCommit: v.string(),
  /** Where the container's history is cut off. */
  shallow: Texts,
  ignoreRules: v.string(),
});
export type Baseline = Parsed<typeof Baseline>;

export interface Snapshot {
  readonly baseline: Baseline;
  /** As the container gets them. */
  readonly files: readonly Entry[];
  readonly withheld: readonly string[];
  /** Submodules that are not checked out, and untracked repositories. */
  readonly skipped: readonly string[];
}

const SNAPSHOT_MESSAGE = "Snapshot of uncommitted changes\n\nThe sandbox started here. It is not the agent's work.\n";

/** Captures HEAD and the uncommitted files that `scope` admits. The host's tree, index and refs do not change. */
export async function takeSnapshot(
  repository: Repository,
  head: string,
  scope: Scope,
  keepsEdit?: (path: GitPath) => boolean,
): Promise<Snapshot> {
  const walk = new Walk(repository, scope, keepsEdit);
  const [git, { tree, isDirty }] = await Promise.all([repository.committer(), walk.capture("", head)]);
  const [commit, entries] = await Promise.all([
    isDirty ? git.commitTree(tree, [head], SNAPSHOT_MESSAGE) : head,
    listTree(git, tree),
  ]);
  const { admitted, hidden } = await walk.divide(entries);
  const expanded = [...(await walk.expandSubmodules(admitted)), ...(await withLfsContent(repository, admitted))];
  if (admitted.length === 0 && (hidden.length > 0 || scope.sources[0])) throw nothingToCopy();

  const edits = [...hidden.map(removalOf), ...expanded];
  const innerTree = edits.length > 0 ? await editTree(git, tree, edits) : tree;
  const parents = hidden.length > 0 ? [] : [commit];
  const isHidden = (path: GitPath): boolean =>
    walk.judge(path) !== "admitted" || (!scope.includeSecrets && MAY_HOLD_LOGIN.test(path));
  const [innerCommit, shallow, rules] = await Promise.all([
    innerTree === tree ? commit : git.commitTree(innerTree, parents, "Start of the sandbox\n"),
    hidden.length > 0 ? [] : historyBoundary(repository, commit, isHidden),
    ignoreRules(repository, ignoreFilesAbove(admitted, hidden)),
  ]);
  return {
    baseline: { commit, innerCommit, shallow, ignoreRules: rules },
    files: expanded.length > 0 ? await listTree(git, innerTree) : admitted,
    withheld: [...walk.withheld].map(toText).sort(),
    skipped: walk.skipped.map(toText),
  };
}

/** The commit that the user had checked out, and whether the baseline adds their uncommitted files to it. */
export async function startingPoint(git: Git, { commit }: Baseline): Promise<{ head: string; hasSnapshot: boolean }> {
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

/** Goes through a repository and its submodules, noting what it leaves out. */
class Walk {
  readonly judge: (path: GitPath) => Visibility;
  readonly withheld = new Set<GitPath>();
  readonly skipped: GitPath[] = [];

  constructor(
    private readonly repository: Repository,
    private readonly scope: Scope,
    private readonly keepsEdit: (path: GitPath) => boolean = () => true,
  ) {
    this.judge = judgeBy(scope);
  }

  /** The working state of the repository at `prefix`. Hidden files keep their committed version. */
  async capture(prefix: GitPath, head: string): Promise<{ tree: string; isDirty: boolean }> {
    const git = this.repository.git.in(join(this.repository.root, toText(prefix)));
    const [changes, headTree] = await Promise.all([
      localChanges(git, prefix ? [] : this.scope.sources),
      git.treeOf(head),
    ]);
    const admitted = (await this.divide(changes, prefix)).admitted.filter(({ path }) => this.keepsEdit(prefix + path));
    this.skipped.push(...admitted.filter(({ kind }) => kind === "nested repository").map(({ path }) => prefix + path));
    const tree = admitted.length > 0 ? await treeWith(git, head, admitted) : headTree;
    return { tree, isDirty: tree !== headTree };
  }

  async divide<T extends { path: GitPath; oid?: string }>(
    items: readonly T[],
    prefix = "",
  ): Promise<{ admitted: T[]; hidden: T[] }> {
    const [admitted, hidden]: [T[], T[]] = [[], []];
    for (const item of items) {
      const path = prefix + item.path;
      let verdict = this.judge(path);
      if (verdict === "admitted" && MAY_HOLD_LOGIN.test(path) && (await this.holdsLogin(path, item.oid)))
        verdict = "secret";
      if (verdict === "secret") this.withheld.add(path);
      (verdict === "admitted" ? admitted : hidden).push(item);
    }
    return { admitted, hidden };
  }

  /** The edits that replace each checked-out submodule among `entries` with its files. */
  async expandSubmodules(entries: readonly Entry[]): Promise<Entry[]> {
    const edits: Entry[][] = [];
    for (const submodule of entries.filter(({ mode }) => mode === SUBMODULE)) {
      const folder = join(this.repository.root, toText(submodule.path));
      if (!existsSync(join(folder, ".git"))) {
        this.skipped.push(submodule.path);
        continue;
      }
      const query = ["rev-parse", "--path-format=absolute", "--git-path", "objects"];
      await this.repository.borrowObjectsFrom(await this.repository.host.in(folder).text(query));
      const { tree } = await this.capture(`${submodule.path}/`, "HEAD");
      const listed = await listTree(this.repository.git, tree);
      const { admitted } = await this.divide(
        listed.map((file) => ({ ...file, path: `${submodule.path}/${file.path}` })),
      );
      const files = admitted.filter(({ mode }) => mode !== SUBMODULE);
      edits.push([removalOf(submodule)], files, await this.expandSubmodules(admitted));
    }
    return edits.flat();
  }

  /** In the working tree, or in the version that would be sent. */
  private async holdsLogin(path: GitPath, oid: string | undefined): Promise<boolean> {
    if (this.scope.includeSecrets) return false;
    const { root, git } = this.repository;
    const texts = await Promise.all([readText(join(root, toText(path))), oid && git.text(["cat-file", "-p", oid])]);
    return texts.some((text) => holdsLogin(text ?? ""));
  }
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
