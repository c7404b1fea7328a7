// Reading and rewriting the agent's commits.

import { PatchlabError } from "../../support/errors.ts";
import { revisionLines } from "../scratch.ts";
import type { Git } from "./git.ts";
import { readObjects } from "./objects.ts";
import { diffCommits, type Entry } from "./trees.ts";

/** Its text has one character for each byte. */
export interface Commit {
  readonly tree: string;
  readonly parents: readonly string[];
  /** Authorship and the like, without a signature, which no rewritten commit would match. */
  readonly headers: readonly string[];
  readonly message: string;
}

export interface ChangedCommit {
  readonly id: string;
  readonly commit: Commit;
  /** All that it changes in the base, its ancestors' changes included. */
  readonly changes: readonly Entry[];
}

const MOST_COMMITS = 2000;
/** Each comes with all its changes, so the whole history would not fit in memory. */
const COMMITS_AT_ONCE = 20;

/** The commits from `known` up to `tip` that are not in `done`. Parents come before their children. */
export async function listNewCommits(git: Git, tip: string, known: readonly string[], done: object): Promise<string[]> {
  const most = `--max-count=${Object.keys(done).length + MOST_COMMITS + 1}`;
  const input = revisionLines([`${tip}^{commit}`], known);
  const all = await git.lines(["rev-list", "--topo-order", "--reverse", most, "--stdin"], { input });
  const ids = all.filter((id) => !(id in done));
  if (ids.length <= MOST_COMMITS) return ids;
  throw new PatchlabError(`The sandbox has more than the ${MOST_COMMITS} new commits that are collected at once`, {
    hints: ["Squash them with: patchlab exec -- git reset --soft refs/patchlab/baseline"],
  });
}

/** In the order of `ids`, a few at a time. */
export async function* readCommits(git: Git, base: string, ids: readonly string[]): AsyncIterable<ChangedCommit[]> {
  for (let start = 0; start < ids.length; start += COMMITS_AT_ONCE) {
    const batch = ids.slice(start, start + COMMITS_AT_ONCE);
    const commits = new Map<string, Commit>();
    const [changesOf] = await Promise.all([
      diffCommits(git, base, batch),
      readObjects(git, batch, ({ name, content }) => commits.set(name, parseCommit(content.toString("latin1")))),
    ]);
    yield [...commits].map(([id, commit]) => ({ id, commit, changes: changesOf.get(id) ?? [] }));
  }
}

export async function parseCommits(git: Git, ids: readonly string[]): Promise<Commit[]> {
  const commits: Commit[] = [];
  await readObjects(git, ids, ({ content }) => commits.push(parseCommit(content.toString("latin1"))));
  return commits;
}

export function writeCommit(git: Git, commit: Commit): Promise<string> {
  const input = Buffer.from(formatCommit(commit), "latin1");
  return git.text(["hash-object", "-t", "commit", "-w", "--stdin"], { input });
}

export function parseCommit(raw: string): Commit {
  const end = raw.includes("\n\n") ? raw.indexOf("\n\n") : raw.length;
  const [first = "", ...lines] = raw.slice(0, end).split("\n");
  // To git, only the lines straight after the tree name parents.
  const firstOther = lines.findIndex((line) => !line.startsWith("parent "));
  return {
    tree: first.slice("tree ".length),
    parents: lines.slice(0, firstOther === -1 ? undefined : firstOther).map((line) => line.slice("parent ".length)),
    headers: lines.filter((line) => /^(author|committer|encoding) /.test(line)),
    message: raw.slice(end + 2),
  };
}

export function formatCommit({ tree, parents, headers, message }: Commit): string {
  return [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ...headers, "", message].join("\n");
}
