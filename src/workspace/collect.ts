import { rm } from "node:fs/promises";
import * as v from "valibot";
import { writeAtomically } from "../support/files.ts";
import type { Fingerprint } from "../support/fingerprints.ts";
import type { Parsed } from "../support/schemas.ts";
import { Texts } from "../support/schemas.ts";
import { placeTip, quarantineRef } from "./branches.ts";
import { findLeak } from "./leaks.ts";
import { patchCommand } from "./patch.ts";
import { toText } from "./paths.ts";
import type { Repository } from "./repository.ts";
import type { Received } from "./transfer.ts";
import { type Origin, translateWork } from "./translate.ts";
import { type Entry, editTree, SUBMODULE } from "./trees.ts";

/** The agent's work in one repository, as last collected. */
export const Work = v.object({
  innerTip: v.string(),
  tip: v.string(),
  /** The branch that has `tip`. */
  branch: v.string(),
  /** Why that is not the sandbox's own branch. */
  obstacle: v.optional(v.string()),
  /** Changed paths that are in the refused-changes patch instead of on the branch. */
  refused: Texts,
  nestedRepositories: Texts,
  /** Work that only the container has, such as a stash. */
  leftInside: Texts,
  /** Where a staged credential was found. The commits from there on are on the quarantine ref. */
  leakedInto: Texts,
});
export type Work = Parsed<typeof Work>;

export interface Collection extends Origin {
  readonly id: string;
  readonly previous: Work;
  readonly fingerprints: readonly Fingerprint[];
  readonly refusedPatchPath: string;
}

export function noWork({ commit, innerCommit }: Origin["baseline"], branch: string): Work {
  return {
    innerTip: innerCommit,
    tip: commit,
    branch,
    refused: [],
    nestedRepositories: [],
    leftInside: [],
    leakedInto: [],
  };
}

/** Checks what was received, and puts what passes on the branch. */
export async function updateBranch(repository: Repository, collection: Collection, received: Received): Promise<Work> {
  const { id, previous } = collection;
  const checked = received.tip === previous.innerTip ? previous : await check(repository, collection, received.tip);
  const { branch, obstacle } = await placeTip(repository.host, id, checked.tip, {
    isNew: checked.tip !== previous.tip,
  });
  return { ...checked, branch, obstacle, leftInside: received.leftInside };
}

async function check(repository: Repository, collection: Collection, innerTip: string): Promise<Work> {
  const { id, baseline, previous, fingerprints } = collection;
  const translation = await translateWork(repository, collection, innerTip);
  const nested = translation.refused.filter(({ mode }) => mode === SUBMODULE);
  const refused = translation.refused.filter(({ mode }) => mode !== SUBMODULE);
  const [leak] = await Promise.all([
    findLeak(repository.git, baseline.commit, translation, fingerprints),
    repository.publish(translation.tip, [baseline.commit, previous.tip]),
    saveRefused(repository, collection, refused),
  ]);
  if (leak) await repository.host.text(["update-ref", quarantineRef(id), translation.tip]);
  else if (previous.leakedInto.length > 0) await repository.host.text(["update-ref", "-d", quarantineRef(id)]);
  return {
    ...previous,
    innerTip,
    tip: leak?.safeTip ?? translation.tip,
    refused: refused.map(({ path }) => toText(path)),
    nestedRepositories: nested.map(({ path }) => toText(path)),
    leakedInto: leak?.places ?? [],
  };
}

async function saveRefused({ git }: Repository, collection: Collection, refused: readonly Entry[]): Promise<void> {
  const { baseline, refusedPatchPath } = collection;
  if (refused.length === 0) return rm(refusedPatchPath, { force: true });
  const tree = await editTree(git, baseline.innerCommit, refused);
  await writeAtomically(refusedPatchPath, await git.bytes(patchCommand(baseline.innerCommit, tree)), 0o600);
}
