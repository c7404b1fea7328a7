// Collecting receives into a scratch store, screens and translates there, and only then keeps and publishes the
// result. Each step that writes elsewhere can be done twice, so a collection that was cut off is simply run again.

import { rename, rm } from "node:fs/promises";
import * as v from "valibot";
import type { Fingerprint } from "../../support/fingerprints.ts";
import { allEnded } from "../../support/promises.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { placeTip, quarantineRef } from "../branches.ts";
import { editTree } from "../git/edit-tree.ts";
import { toText } from "../git/paths.ts";
import { type Entry, SUBMODULE } from "../git/trees.ts";
import { ChangeSize, measureChange, NO_CHANGE, patchCommand } from "../patch.ts";
import type { Repository } from "../repository.ts";
import { Scratch } from "../scratch.ts";
import { type ContainerRepository, commitLeftovers, type Received, receiveWork } from "../transfer.ts";
import { type CollectionCache, readCache, type Screened, writeCache } from "./cache.ts";
import { type Screening, screenWork } from "./screen.ts";
import { type Origin, refusalRule, translateWork } from "./translate.ts";

/** The agent's work in one repository, as last collected. */
export const Work = v.object({
  /** The container's tip. Without it, `innerTip` is checked and translated once more. */
  receivedTip: v.optional(v.string(), ""),
  /** The same in the store, without credentials and without what fsck rejects. */
  innerTip: v.string(),
  tip: v.string(),
  /** From the baseline to `tip`. Absent in older records, and where git cannot count. */
  size: v.optional(ChangeSize),
  /** The branch that has `tip`. */
  branch: v.string(),
  /** Why that is not the sandbox's own branch. */
  obstacle: v.optional(v.string()),
  /** Changed paths that are in the refused-changes patch instead of on the branch. */
  refused: Texts,
  /** Those of them that a clean filter did not take. */
  unfiltered: v.optional(v.array(v.object({ path: v.string(), filter: v.string(), problem: v.string() })), []),
  /** Refused paths in which a staged credential was found. */
  redacted: v.optional(Texts, []),
  /** What was left out because fsck rejects it. */
  rejected: v.optional(Texts, []),
  /** Files that still have the marks of an update's conflict. */
  conflicts: v.optional(Texts, []),
  nestedRepositories: Texts,
  /** Work that only the container has, such as a stash. */
  leftInside: Texts,
  /** Where else a staged credential was found. The commits from there on are on the quarantine ref, without it. */
  leakedInto: Texts,
});
export type Work = Parsed<typeof Work>;

export interface Collection extends Origin {
  readonly id: string;
  readonly previous: Work;
  readonly fingerprints: readonly Fingerprint[];
  readonly refusedPatchPath: string;
  /** Absent when the container is gone, or is not looked into. */
  readonly inside?: ContainerRepository;
  /** It is not looked into, and still has what it had. */
  readonly isAsleep?: boolean;
  readonly leftoverMessage: string;
  /** Commits inside what the agent left uncommitted. Only once the agent has stopped. */
  readonly commitsLeftovers?: boolean;
}

export function noWork({ commit, innerCommit }: Origin["baseline"], branch: string): Work {
  return {
    receivedTip: innerCommit,
    innerTip: innerCommit,
    tip: commit,
    size: NO_CHANGE,
    branch,
    refused: [],
    unfiltered: [],
    redacted: [],
    rejected: [],
    conflicts: [],
    nestedRepositories: [],
    leftInside: [],
    leakedInto: [],
  };
}

/** Work that was made on the host. The next collection checks it, and puts it on the branch. */
export function uncheckedWork(previous: Work, innerTip: string): Work {
  return { ...previous, receivedTip: "", innerTip };
}

/** Checks the container's work, and puts what passes on the branch. The caller holds the sandbox's lock. */
export async function collect(
  repository: Repository,
  collection: Collection,
): Promise<{ work: Work; received?: Received }> {
  const { id, baseline, previous, inside, leftoverMessage: message } = collection;
  await using scratch = await Scratch.open(repository);
  const cache = await readCache(repository, baseline);
  const known = [baseline.innerCommit, previous.innerTip, cache.shared];
  const received = inside && (await receiveWork(scratch, inside, { message, lastTip: previous.receivedTip, known }));

  const arrived = received?.tip === previous.receivedTip ? undefined : received;
  const unscreened = arrived ?? (previous.receivedTip ? undefined : { tip: previous.innerTip, failsFsck: false });
  const awaitsFilter = previous.unfiltered.length > 0 && previous.leakedInto.length === 0;
  const context = unscreened || awaitsFilter ? await checkContext(scratch, cache, collection) : undefined;
  const screened =
    context && unscreened
      ? await screenWork(context, unscreened)
      : { ...previous, kept: previous.innerTip, safe: previous.innerTip };

  const publish = async (): Promise<Work> => {
    const receivedTip = unscreened?.tip ?? previous.receivedTip;
    const work = context ? { ...(await keep(context, collection, screened)), receivedTip } : previous;
    const { branch, obstacle } = await placeTip(repository.host, id, work.tip, { isNew: work.tip !== previous.tip });
    return { ...work, branch, obstacle };
  };
  // A credential in uncommitted work can still be taken out, but not once it is committed.
  const mayCommit = received && collection.commitsLeftovers && screened.leakedInto.length === 0;
  const [work] = await allEnded([publish(), mayCommit && commitLeftovers(inside, received)]);
  const rejected = work.rejected.map((name) => `${name}, which git fsck rejects`);
  const unseen = collection.isAsleep ? previous.leftInside : [];
  const leftInside = received ? [...received.leftInside, ...rejected] : unseen;
  return { work: { ...work, leftInside }, received };
}

async function checkContext(scratch: Scratch, cache: CollectionCache, collection: Collection): Promise<Screening> {
  const { baseline, fingerprints } = collection;
  return { scratch, cache, baseline, fingerprints, isRefused: await refusalRule(scratch.repository, collection) };
}

/** Translates the screened work, and brings it into the store and the repository. */
async function keep(context: Screening, collection: Collection, screened: Screened): Promise<Work> {
  const { id, baseline, previous } = collection;
  const { scratch, cache } = context;
  const { repository } = scratch;
  const { kept, safe, leakedInto, redacted, rejected } = screened;
  const stored = [
    baseline.commit,
    baseline.innerCommit,
    cache.innerTip,
    cache.translated[cache.innerTip] ?? baseline.commit,
  ];
  const translation = await translateWork(context, kept);

  await scratch.keep([kept, translation.tip], stored);
  await writeCache(scratch, { ...cache, innerTip: kept });
  await repository.publish(translation.tip, [baseline.commit, previous.tip]);
  const nested = translation.refused.filter(({ mode }) => mode === SUBMODULE);
  const refused = translation.refused.filter(({ mode }) => mode !== SUBMODULE);
  await saveRefused(scratch, collection, refused);
  if (leakedInto.length > 0) await repository.host.text(["update-ref", quarantineRef(id), translation.tip]);
  else if (previous.leakedInto.length > 0) await repository.host.text(["update-ref", "-d", quarantineRef(id)]);
  const tip = safe === kept ? translation.tip : (cache.translated[safe] ?? baseline.commit);
  return {
    ...previous,
    innerTip: kept,
    tip,
    size: await measureChange(scratch.git, baseline.commit, tip).catch(() => undefined),
    refused: refused.map(({ path }) => toText(path)),
    unfiltered: translation.unfiltered.map(({ path, filter, problem }) => ({ path: toText(path), filter, problem })),
    redacted,
    rejected,
    conflicts: translation.conflicts.map(toText),
    nestedRepositories: nested.map(({ path }) => toText(path)),
    leakedInto,
  };
}

async function saveRefused(scratch: Scratch, collection: Collection, refused: readonly Entry[]): Promise<void> {
  const { baseline, refusedPatchPath } = collection;
  if (refused.length === 0) return rm(refusedPatchPath, { force: true });
  const tree = await editTree(scratch.git, baseline.innerCommit, refused);
  await rename(await scratch.writeOutput(patchCommand(baseline.innerCommit, tree)), refusedPatchPath);
}
