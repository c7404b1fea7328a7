// The container's history lacks the hidden files and may have been rewritten. The branch needs them back,
// and must grow from the baseline. A commit that needs neither keeps its id.
import { PatchlabError } from "../support/errors.ts";
import { lfsPaths, storeInLfs } from "./lfs.ts";
import { readObjects } from "./objects.ts";
import { collidesWith, type GitPath, toText } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { isWithheld, judgeBy, type Scope } from "./scope.ts";
import type { Baseline } from "./snapshot.ts";
import { ABSENT, diffCommits, diffTrees, type Entry, editTree, isRegularFile, SUBMODULE } from "./trees.ts";

export interface Translation {
  readonly tip: string;
  /** The changes in the inner tip that cannot go on the branch. */
  readonly refused: readonly Entry[];
  /** The content behind each LFS pointer that was written. */
  readonly lfsContent: ReadonlyMap<string, string>;
}

export interface Origin {
  readonly baseline: Baseline;
  readonly scope: Scope;
  /** Secret files that were found on the host, tracked or not. */
  readonly withheld: readonly string[];
}

const MOST_COMMITS = 2000;

export async function translateWork(repository: Repository, origin: Origin, innerTip: string): Promise<Translation> {
  const { git } = repository;
  const { commit: base, innerCommit: innerBase } = origin.baseline;
  const lfsContent = new Map<string, string>();
  if (innerTip === innerBase) return { tip: base, refused: [], lfsContent };

  const [commits, isRefused] = await Promise.all([
    readNewCommits(repository, innerBase, innerTip),
    refusalRule(repository, origin),
  ]);
  const changesOf = await diffCommits(git, innerBase, [...commits.keys()]);
  const inLfs = await lfsPaths(repository, [...changesOf.values()].flat());
  const pointers = new Map<string, string>();
  const toPointer = async (change: Entry): Promise<Entry> => {
    const oid = pointers.get(change.oid) ?? (await storeInLfs(repository, change));
    pointers.set(change.oid, oid);
    lfsContent.set(oid, change.oid);
    return { ...change, oid };
  };

  const outerOf = new Map<string, string>();
  for (const [id, commit] of commits) {
    const changes = changesOf.get(id) ?? [];
    const accepted: Entry[] = [];
    for (const change of changes.filter((candidate) => !isRefused(candidate))) {
      accepted.push(isRegularFile(change) && inLfs.has(change.path) ? await toPointer(change) : change);
    }
    const isVerbatim = base === innerBase && changes.every((change, index) => change === accepted[index]);
    const tree = isVerbatim ? commit.tree : await editTree(git, base, accepted);
    const [first = base, ...others] = new Set(commit.parents.map((parent) => outerOf.get(parent) ?? base));
    const onlyRefused = accepted.length < changes.length && others.length === 0 && tree === (await git.treeOf(first));
    outerOf.set(id, onlyRefused ? first : await rewrite(repository, id, commit, tree, [first, ...others]));
  }
  return { tip: outerOf.get(innerTip) ?? base, refused: changesOf.get(innerTip)?.filter(isRefused) ?? [], lfsContent };
}

async function refusalRule({ git }: Repository, origin: Origin): Promise<(change: Entry) => boolean> {
  const { baseline, scope, withheld } = origin;
  const hidden =
    baseline.commit === baseline.innerCommit ? [] : await diffTrees(git, baseline.commit, baseline.innerCommit);
  const replacesHidden = collidesWith(hidden.filter(({ mode }) => mode === ABSENT).map(({ path }) => path));
  const replacesWithheld = collidesWith(withheld);
  const judge = judgeBy(scope);
  const isSecret = (path: GitPath): boolean => isWithheld(scope, toText(path)) || replacesWithheld(toText(path));
  return ({ mode, path }) => mode === SUBMODULE || judge(path) === "outside" || isSecret(path) || replacesHidden(path);
}

interface Commit {
  readonly tree: string;
  readonly parents: readonly string[];
  /** Authorship and the like, without a signature, which no rewritten commit would match. */
  readonly headers: readonly string[];
  readonly message: string;
}

/** Parents come before their children. */
async function readNewCommits({ git }: Repository, base: string, tip: string): Promise<Map<string, Commit>> {
  const ids = await git.lines(["rev-list", "--topo-order", "--reverse", `${tip}^{commit}`, `^${base}`]);
  if (ids.length > MOST_COMMITS) {
    throw new PatchlabError(`The sandbox has ${ids.length} new commits, and at most ${MOST_COMMITS} are collected`, {
      hints: ["Squash them with: patchlab exec -- git reset --soft refs/patchlab/baseline"],
    });
  }
  const commits = new Map<string, Commit>();
  await readObjects(git, ids.length > 0 ? ids : [tip], ({ name, content }) => {
    const commit = parseCommit(content.toString("latin1"));
    commits.set(name, ids.length > 0 ? commit : { ...commit, message: `Go back to commit ${tip.slice(0, 12)}\n` });
  });
  return commits;
}

function parseCommit(raw: string): Commit {
  const end = raw.includes("\n\n") ? raw.indexOf("\n\n") : raw.length;
  const lines = raw.slice(0, end).split("\n");
  return {
    tree: lines[0]?.slice("tree ".length) ?? "",
    parents: lines.filter((line) => line.startsWith("parent ")).map((line) => line.slice("parent ".length)),
    headers: lines.filter((line) => /^(author|committer|encoding) /.test(line)),
    message: raw.slice(end + 2),
  };
}

async function rewrite(
  { git }: Repository,
  id: string,
  commit: Commit,
  tree: string,
  parents: string[],
): Promise<string> {
  if (tree === commit.tree && Bun.deepEquals(parents, commit.parents)) return id;
  const lines = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ...commit.headers, "", commit.message];
  return git.text(["hash-object", "-t", "commit", "-w", "--stdin"], { input: Buffer.from(lines.join("\n"), "latin1") });
}
