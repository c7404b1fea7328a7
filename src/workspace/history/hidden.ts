// Which versions of which files stay out of a sandbox's history.

import type { Git } from "../git/git.ts";
import { readObjects } from "../git/objects.ts";
import { type GitPath, splitRecords, toText } from "../git/paths.ts";
import { ABSENT, type Entry, isBlob, isEmptyBlob, isRegularFile } from "../git/trees.ts";
import type { Repository } from "../repository.ts";
import { fixtureRule, holdsLogin, judgeBy, MAY_HOLD_LOGIN, type Scope, type Visibility } from "../scope.ts";
import type { GraphCommit } from "./graph.ts";

/** The commit that a sandbox starts from, with its files divided. */
export interface Tip {
  readonly commit: string;
  readonly scope: Scope;
  readonly admitted: readonly Entry[];
  readonly hidden: readonly Entry[];
  /** Of `admitted`. */
  readonly admittedTree: string;
  /** The ids that secret files on disk would have. */
  readonly secretBlobs: readonly string[];
}

export interface Hiding {
  isHidden(file: Entry): boolean;
  /** The blobs that are hidden under a name that would be admitted. */
  readonly disguised: readonly string[];
}

const MOST_RENAME_CANDIDATES = 200;

/** A hidden file stays out under its earlier names too, and so does a copy of it that the sandbox does not get anyway. */
export async function findHidden(
  repository: Repository,
  graph: readonly GraphCommit[],
  tip: Tip,
  missing: ReadonlySet<string>,
): Promise<Hiding> {
  const judge = judgeBy(tip.scope);
  const verdicts = new Map<GitPath, Visibility>();
  const verdictOf = (path: GitPath): Visibility => verdicts.getOrInsertComputed(path, judge);
  const hiddenNow = new Set(tip.hidden.map(({ path }) => path));
  const files = graph
    .flatMap(({ changes }) => changes.flatMap((change) => [change.before, change]))
    .filter(({ mode }) => mode !== ABSENT);

  const present = files.filter(({ oid }) => !missing.has(oid));
  const holdsItsLogin = await findLogins(repository.git, tip.scope, present);
  const isHiddenItself = (file: Entry): boolean =>
    hiddenNow.has(file.path) || verdictOf(file.path) !== "admitted" || holdsItsLogin(file);
  const earlierNames = await findEarlierNames(repository, graph, (path) =>
    ["secret", "excluded"].includes(verdictOf(path)),
  );

  const hidden = [...tip.hidden, ...files.filter((file) => isHiddenItself(file) || earlierNames.has(file.path))];
  // Links to one place are alike without being copies, as empty files are.
  const blobs = new Set(
    [...hidden.filter(isRegularFile).map(({ oid }) => oid), ...tip.secretBlobs].filter((oid) => !isEmptyBlob(oid)),
  );
  if (blobs.size > 0) for (const { oid } of tip.admitted) blobs.delete(oid);
  const disguised = files.filter((file) => blobs.has(file.oid) && !isHiddenItself(file)).map(({ oid }) => oid);
  return {
    isHidden: (file) => blobs.has(file.oid) || missing.has(file.oid) || isHiddenItself(file),
    disguised: [...new Set(disguised)].sort(),
  };
}

async function findLogins(git: Git, scope: Scope, files: readonly Entry[]): Promise<(file: Entry) => boolean> {
  const vouchedBy = fixtureRule(scope);
  const isSuspect = (file: Entry): boolean =>
    !scope.includeSecrets && isBlob(file) && MAY_HOLD_LOGIN.test(file.path) && !vouchedBy(toText(file.path));
  const logins = new Set<string>();
  await readObjects(git, [...new Set(files.filter(isSuspect).map(({ oid }) => oid))], ({ name, content }) => {
    if (holdsLogin(content.toString())) logins.add(name);
  });
  return (file) => logins.has(file.oid) && isSuspect(file);
}

/** The paths that git sees renamed to a hidden one, at once or in steps. */
async function findEarlierNames(
  repository: Repository,
  graph: readonly GraphCommit[],
  isHiddenName: (path: GitPath) => boolean,
): Promise<Set<GitPath>> {
  const names = new Set<GitPath>();
  const isFollowed = (path: GitPath): boolean => names.has(path) || isHiddenName(path);
  const mayRename = ({ parents, changes }: GraphCommit): boolean =>
    parents.length > 0 &&
    changes.some(({ before, path }) => before.mode === ABSENT && isFollowed(path)) &&
    changes.some(({ mode, path }) => mode === ABSENT && !isFollowed(path));
  // Judging likeness takes the files' content, which a partial clone may lack.
  const likeness = (await repository.isPartialClone()) ? "-M100%" : "-M";
  const flags = ["-r", "-z", "--name-status", "--no-commit-id", "--diff-filter=R", `-l${MOST_RENAME_CANDIDATES}`];

  for (let count = -1; count < names.size; ) {
    count = names.size;
    const input = graph
      .filter(mayRename)
      .map(({ id, parents }) => `${id} ${parents[0]}\n`)
      .join("");
    if (!input) break;
    const records = splitRecords(await repository.git.bytes(["diff-tree", ...flags, likeness, "--stdin"], { input }));
    for (let index = 0; index < records.length; index += 3) {
      const [from = "", to = ""] = records.slice(index + 1, index + 3);
      if (isFollowed(to)) names.add(from);
    }
  }
  return names;
}
