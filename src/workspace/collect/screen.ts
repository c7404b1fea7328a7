// Makes the container's history fit to keep: without credentials, and without what fsck rejects.
// A commit that needs neither, and whose ancestors do not, keeps its id.

import { PatchlabError } from "../../support/errors.ts";
import type { Fingerprint } from "../../support/fingerprints.ts";
import {
  type ChangedCommit,
  type Commit,
  formatCommit,
  listNewCommits,
  readCommits,
  writeCommit,
} from "../git/commits.ts";
import { editTree } from "../git/edit-tree.ts";
import { toText } from "../git/paths.ts";
import type { Entry } from "../git/trees.ts";
import type { Scratch } from "../scratch.ts";
import type { Baseline } from "../snapshot/snapshot.ts";
import type { Received } from "../transfer.ts";
import type { CollectionCache, Screened } from "./cache.ts";
import { isSoundTree, isWellFormed, requireSound, requireSoundBase, soundChanges, wellFormed } from "./fsck.ts";
import { findLeaks, type Leaks, redactBlob, redactorOf } from "./leaks.ts";

export interface Screening {
  readonly scratch: Scratch;
  readonly cache: CollectionCache;
  readonly baseline: Baseline;
  readonly fingerprints: readonly Fingerprint[];
  /** A credential in such a change holds no commit back, since the change never reaches the branch. */
  isRefused(change: Entry): boolean;
}

/** Brings the cache up to date too. */
export async function screenWork(
  screening: Screening,
  received: Pick<Received, "tip" | "failsFsck">,
): Promise<Screened> {
  const { scratch, cache, baseline, fingerprints } = screening;
  const { tip, failsFsck } = received;
  const { git } = scratch;
  const hasNewCredential = fingerprints.some(({ sha256 }) => !cache.credentials.includes(sha256));
  const clean = hasNewCredential ? [baseline.innerCommit] : [baseline.innerCommit, cache.innerTip];
  if (hasNewCredential) cache.screened = {};
  cache.credentials = fingerprints.map(({ sha256 }) => sha256);

  // What was taken out is never in the store, so it arrives and is found again for as long as the history has it.
  const search = { clean, usersCommit: baseline.commit, fingerprints };
  const leaks = await findLeaks(git, { ...search, tip });
  if (leaks.objects.size === 0 && !failsFsck) {
    cache.shared = tip;
    return unchanged(tip);
  }

  if (failsFsck) await requireSoundBase(git, baseline.innerCommit);
  const screen = new Screen(screening, leaks, failsFsck);
  const ids = await listNewCommits(git, tip, clean, cache.screened);
  for await (const batch of readCommits(git, baseline.innerCommit, ids)) {
    for (const one of batch) {
      const screened = await screen.commit(one);
      if (screened.kept === one.id) cache.shared = one.id;
      else cache.screened[one.id] = screened;
    }
  }
  const screened = cache.screened[tip] ?? unchanged(tip);
  await requireSound(git, screened.kept, clean);
  // No list of changes shows the name of an empty folder.
  if (leaks.objects.size > 0 && (await findLeaks(git, { ...search, tip: screened.kept })).objects.size > 0) {
    throw new PatchlabError("One of your credentials is in the agent's commits, where it cannot be taken out", {
      hints: ["The work is still in the container. Remove the credential there, with: patchlab shell"],
    });
  }
  return screened;
}

export function unchanged(commit: string): Screened {
  return { kept: commit, safe: commit, leakedInto: [], redacted: [], rejected: [] };
}

type Findings = Record<"leakedInto" | "redacted" | "rejected", Set<string>>;

class Screen {
  private readonly redact: (text: string) => string;
  private readonly redactedBlobs = new Map<string, string>();

  constructor(
    private readonly screening: Screening,
    private readonly leaks: Leaks,
    private readonly failsFsck: boolean,
  ) {
    this.redact = redactorOf(leaks.credentials);
  }

  async commit(original: ChangedCommit): Promise<Screened> {
    const { scratch, cache, baseline } = this.screening;
    const { id } = original;
    const parents = original.commit.parents.map((parent) => cache.screened[parent] ?? unchanged(parent));
    const inherited = (list: keyof Findings): Set<string> => new Set(parents.flatMap((parent) => parent[list]));
    const found = {
      leakedInto: inherited("leakedInto"),
      redacted: inherited("redacted"),
      rejected: inherited("rejected"),
    };

    const tree = await this.tree(original, found);
    const commit = { ...(await this.text(original, found)), tree, parents: parents.map(({ kept }) => kept) };
    const isFine = Object.values(found).every(({ size }) => size === 0);
    const isSame = isFine && formatCommit(commit) === formatCommit(original.commit);
    const kept = isSame ? id : await writeCommit(scratch.git, commit);
    return {
      kept,
      safe: found.leakedInto.size === 0 ? kept : (parents[0]?.safe ?? baseline.innerCommit),
      leakedInto: [...found.leakedInto],
      redacted: [...found.redacted],
      rejected: [...found.rejected],
    };
  }

  private async text({ id, commit }: ChangedCommit, found: Findings): Promise<Commit> {
    const { git, repository } = this.screening.scratch;
    const isMalformed = this.failsFsck && !(await isWellFormed(git, id));
    if (isMalformed) found.rejected.add(`the form of commit ${id.slice(0, 12)}`);
    if (this.leaks.objects.has(id)) found.leakedInto.add("a commit message");
    const sound = isMalformed ? wellFormed(commit, await repository.identity()) : commit;
    return { ...sound, headers: sound.headers.map(this.redact), message: this.redact(sound.message) };
  }

  private async tree({ id, commit, changes }: ChangedCommit, found: Findings): Promise<string> {
    const { scratch, baseline } = this.screening;
    const base = baseline.innerCommit;
    const nameOf = ({ path }: Entry): string => toText(this.redact(path));
    let sound = changes;
    if (this.failsFsck && !(await isSoundTree(scratch.git, base, commit.tree))) {
      sound = await soundChanges(scratch.git, base, changes, (change) => found.rejected.has(nameOf(change)));
      const paths = new Set(sound.map(({ path }) => path));
      const names = changes.filter(({ path }) => !paths.has(path)).map(nameOf);
      for (const name of names.length > 0 ? names : [`the form of commit ${id.slice(0, 12)}`]) found.rejected.add(name);
    }
    const kept: Entry[] = [];
    for (const change of sound) kept.push(await this.file(change, found));
    const isSame = sound === changes && kept.every((change, index) => change === changes[index]);
    return isSame ? commit.tree : editTree(scratch.git, base, kept);
  }

  private async file(change: Entry, found: Findings): Promise<Entry> {
    const { scratch, isRefused } = this.screening;
    const path = this.redact(change.path);
    const holdsCredential = this.leaks.objects.has(change.oid);
    if (path === change.path && !holdsCredential) return change;

    let oid = this.redactedBlobs.get(change.oid);
    oid ??= holdsCredential ? await redactBlob(scratch, change.oid, this.leaks.credentials) : change.oid;
    this.redactedBlobs.set(change.oid, oid);
    const redacted = { ...change, oid, path };
    (isRefused(redacted) ? found.redacted : found.leakedInto).add(holdsCredential ? toText(path) : "a file name");
    return redacted;
  }
}
