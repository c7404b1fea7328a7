// The container's history lacks the hidden files, has met no filter and may have been rewritten. The branch needs the
// files back and filtered, and must grow from the baseline. A commit that needs none of that keeps its id.

import { type ChangedCommit, listNewCommits, parseCommits, readCommits, writeCommit } from "../git/commits.ts";
import { editTree } from "../git/edit-tree.ts";
import type { Git } from "../git/git.ts";
import { missingObjects } from "../git/objects.ts";
import { collidesWith, type GitPath, toText } from "../git/paths.ts";
import { ABSENT, type Change, diffCommits, diffTrees, type Entry, SUBMODULE } from "../git/trees.ts";
import { protectedChangeRule } from "../protection.ts";
import type { Repository } from "../repository.ts";
import { WITH_MARKS } from "../rounds/conflicts.ts";
import { isInSources, type Scope, withholdingRule } from "../scope.ts";
import type { Scratch } from "../scratch.ts";
import type { Baseline } from "../snapshot/snapshot.ts";
import type { CollectionCache } from "./cache.ts";
import { CleanFilters, type Unfiltered } from "./filters.ts";

export interface Origin {
  readonly baseline: Baseline;
  readonly scope: Scope;
  /** Secret files that were found on the host, tracked or not. */
  readonly withheld: readonly string[];
}

export interface Translating {
  readonly scratch: Scratch;
  readonly cache: CollectionCache;
  readonly baseline: Baseline;
  isRefused(change: Entry): boolean;
}

export interface Translation {
  readonly tip: string;
  /** The changes in the inner tip that cannot go on the branch. */
  readonly refused: readonly Entry[];
  /** Those of them that their filter did not take. */
  readonly unfiltered: readonly (Entry & Unfiltered)[];
  /** The files on the branch that still have the marks of an update's conflict. */
  readonly conflicts: readonly GitPath[];
}

/** Brings the cache up to date too. */
export async function translateWork(translating: Translating, innerTip: string): Promise<Translation> {
  const { scratch, cache, baseline, isRefused } = translating;
  const { git } = scratch;
  if (innerTip === baseline.innerCommit) return { tip: baseline.commit, refused: [], unfiltered: [], conflicts: [] };
  const filters = new CleanFilters(scratch, baseline, cache.cleaned);
  // The commits were made without those files, so a filter that works again means starting over.
  const retried = await divide(cache.unfiltered, new CleanFilters(scratch, baseline, {}), isRefused);
  if (retried.accepted.length > 0) cache.translated = {};

  const ids = await listNewCommits(git, innerTip, [baseline.innerCommit], cache.translated);
  const isUsersCommit = ids.length === 0 && !(innerTip in cache.translated);
  let translation: Translation | undefined;
  // The tip comes last. It is translated even when it is not new, for what it has refused.
  for await (const batch of readCommits(git, baseline.innerCommit, ids.length > 0 ? ids : [innerTip])) {
    await filters.lookUp(batch.flatMap(({ changes }) => changes).filter((change) => !isRefused(change)));
    const marksIn = await findMarks(git, baseline, batch);
    for (const one of batch) {
      const { accepted, refused, unfiltered } = await divide(one.changes, filters, isRefused);
      const tip = await translateCommit(translating, isUsersCommit ? goingBackTo(one) : one, accepted);
      if (!isUsersCommit) cache.translated[one.id] = tip;
      const conflicts = marksIn(one.id).filter((path) => !refused.some((change) => change.path === path));
      cache.marked = [...cache.marked.filter((id) => id !== one.id), ...(conflicts.length > 0 ? [one.id] : [])];
      translation = { tip, refused, unfiltered, conflicts };
    }
  }
  if (!translation) throw new Error(`Commit ${innerTip} was not read`);
  cache.unfiltered = translation.unfiltered.map(({ mode, oid, path }) => ({ mode, oid, path }));
  return translation;
}

export async function refusalRule(repository: Repository, origin: Origin): Promise<(change: Entry) => boolean> {
  const { baseline, scope, withheld } = origin;
  const hidden =
    baseline.commit === baseline.innerCommit
      ? []
      : await diffTrees(repository.git, baseline.commit, baseline.innerCommit);
  const replacesHidden = collidesWith(hidden.filter(({ mode }) => mode === ABSENT).map(({ path }) => path));
  const replacesWithheld = collidesWith(withheld);
  const unknownFolders = await foldersWithUnknownFilters(repository, baseline, hidden);
  const mayNeedFilter = (path: GitPath): boolean => unknownFolders.some((folder) => path.startsWith(folder));
  const isWithheld = withholdingRule(scope);
  const isProtected = await protectedChangeRule(repository.git, origin);
  const isSecret = (path: GitPath): boolean => isWithheld(toText(path)) || replacesWithheld(toText(path));
  return ({ mode, path }) =>
    mode === SUBMODULE ||
    !isInSources(scope, toText(path)) ||
    isSecret(path) ||
    isProtected(path) ||
    replacesHidden(path) ||
    mayNeedFilter(path);
}

/** Those whose `.gitattributes` a partial clone has not downloaded. Each ends in a slash. */
async function foldersWithUnknownFilters(
  repository: Repository,
  { commit }: Baseline,
  hidden: readonly Change[],
): Promise<GitPath[]> {
  const attributes = hidden.filter(({ path }) => /(^|\/)\.gitattributes$/.test(path));
  if (attributes.length === 0) return [];
  const missing = await missingObjects(repository, [commit]);
  return attributes.filter(({ before }) => missing.has(before.oid)).map(({ path }) => path.replace(/[^/]*$/, ""));
}

async function divide(
  changes: readonly Entry[],
  filters: CleanFilters,
  isRefused: (change: Entry) => boolean,
): Promise<Pick<Translation, "refused" | "unfiltered"> & { accepted: Entry[] }> {
  const accepted: Entry[] = [];
  const refused: Entry[] = [];
  const unfiltered: (Entry & Unfiltered)[] = [];
  await filters.lookUp(changes.filter((change) => !isRefused(change)));
  for (const change of changes) {
    const outcome = isRefused(change) ? undefined : await filters.clean(change);
    if (outcome && "oid" in outcome) accepted.push(outcome);
    else refused.push(change);
    if (outcome && "problem" in outcome) unfiltered.push({ ...change, ...outcome });
  }
  return { accepted, refused, unfiltered };
}

async function translateCommit(
  { scratch: { git }, cache, baseline }: Translating,
  { id, commit, changes }: ChangedCommit,
  accepted: readonly Entry[],
): Promise<string> {
  const base = baseline.commit;
  const isVerbatim = base === baseline.innerCommit && changes.every((change, index) => change === accepted[index]);
  const tree = isVerbatim ? commit.tree : await editTree(git, base, accepted);
  const [first = base, ...others] = new Set(commit.parents.map((parent) => cache.translated[parent] ?? base));
  if (cache.marked.includes(commit.parents[0] ?? "") && first !== base) return amend(git, first, tree);
  const onlyRefused = accepted.length < changes.length && others.length === 0 && tree === (await git.treeOf(first));
  if (onlyRefused) return first;
  const parents = [first, ...others];
  const isSame = tree === commit.tree && Bun.deepEquals(parents, commit.parents);
  return isSame ? id : writeCommit(git, { ...commit, tree, parents });
}

/** Tells which files of a commit have the marks of an update's conflict. */
async function findMarks(
  git: Git,
  baseline: Baseline,
  commits: readonly ChangedCommit[],
): Promise<(id: string) => GitPath[]> {
  if (!baseline.hasMetConflicts) return () => [];
  const ids = commits.map(({ id }) => id);
  const marked = await diffCommits(git, baseline.innerCommit, ids, WITH_MARKS);
  return (id) => (marked.get(id) ?? []).map(({ path }) => path);
}

/** What resolves a conflict takes the place of the commit that has the marks, so that no history keeps them. */
async function amend(git: Git, marked: string, tree: string): Promise<string> {
  const [commit] = await parseCommits(git, [marked]);
  const parent = commit?.parents[0];
  if (!commit || !parent) throw new Error(`Commit ${marked} was not read`);
  return tree === (await git.treeOf(parent)) ? parent : writeCommit(git, { ...commit, tree });
}

function goingBackTo(tip: ChangedCommit): ChangedCommit {
  return { ...tip, commit: { ...tip.commit, message: `Go back to commit ${tip.id.slice(0, 12)}\n` } };
}
