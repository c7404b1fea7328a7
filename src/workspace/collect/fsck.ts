// Finds what git's fsck rejects, by asking it about smaller and smaller parts.

import { messageOf, PatchlabError } from "../../support/errors.ts";
import type { Commit } from "../git/commits.ts";
import { editTree } from "../git/edit-tree.ts";
import type { Git } from "../git/git.ts";
import { toGitPath } from "../git/paths.ts";
import { ABSENT, diffTrees, type Entry } from "../git/trees.ts";
import type { Identity } from "../repository.ts";
import { revisionLines } from "../scratch.ts";

/** Tells a verdict from a failure such as a full disk, for which no file must be left out. */
export function isFsckError(message: string): boolean {
  return /^fatal: fsck error/m.test(message);
}

/** Throws unless all that `tip` adds to `known` passes. */
export async function requireSound(git: Git, tip: string, known: readonly string[]): Promise<void> {
  const objection = await objectionTo(git, ["--revs", "--filter=blob:none"], revisionLines([tip], known));
  if (!objection) return;
  throw new PatchlabError(`git refused the sandbox's objects: ${objection}`, {
    hints: ["The work is still in the container. Remove the cause there, with: patchlab shell"],
  });
}

/** Every tree of the agent's would fail with it, and no change of theirs would be to blame. */
export async function requireSoundBase(git: Git, base: string): Promise<void> {
  const objection = await objectionTo(git, [], `${await git.treeOf(base)}\n`);
  if (!objection) return;
  throw new PatchlabError(`git fsck rejects the commit that the sandbox started from: ${objection}`, {
    hints: ["The work is still in the container. Copy it out with: patchlab shell"],
  });
}

/** Of the commit itself, without its tree. */
export async function isWellFormed(git: Git, commit: string): Promise<boolean> {
  return !(await objectionTo(git, [], `${commit}\n`));
}

export async function isSoundTree(git: Git, base: string, tree: string): Promise<boolean> {
  return !(await objectionTo(git, ["--revs", "--filter=blob:none"], revisionLines([tree], [`${base}^{tree}`])));
}

/** Those of `changes` that make a sound tree of `base`. Suspects are tried apart, which spares the search. */
export async function soundChanges(
  git: Git,
  base: string,
  changes: readonly Entry[],
  isSuspect: (change: Entry) => boolean,
): Promise<Entry[]> {
  // git then passes over each name that some file system takes for `.git`.
  const careful = git.with({}, ["core.protectHFS=true", "core.protectNTFS=true"]);
  let accepted = changes.filter(({ mode }) => mode === ABSENT);
  let tree = await editTree(careful, base, accepted);
  const add = async (part: readonly Entry[]): Promise<void> => {
    if (part.length === 0) return;
    const candidate = await editTree(careful, base, [...accepted, ...part]);
    if (await isSoundTree(git, base, candidate)) {
      accepted = [...accepted, ...part];
      tree = candidate;
    } else if (part.length > 1) {
      await add(part.slice(0, part.length >> 1));
      await add(part.slice(part.length >> 1));
    }
  };
  // An entry with no object cannot even be put in an index.
  const written = changes.filter(({ mode, oid }) => mode !== ABSENT && /[^0]/.test(oid));
  await add(written.filter((change) => !isSuspect(change)));
  await add(written.filter(isSuspect));
  return diffTrees(git, base, tree);
}

/** The same commit with headers that git accepts. */
export function wellFormed(commit: Commit, { name, email }: Identity): Commit {
  const date = / (\d{1,10} [+-]\d{4})$/.exec(commit.headers[0] ?? "")?.[1]?.replace(/^0+(?=\d)/, "") ?? "0 +0000";
  const plain = (text: string): string => toGitPath(text).replace(/[<>\n]/g, "");
  return {
    ...commit,
    headers: ["author", "committer"].map((role) => `${role} ${plain(name)} <${plain(email)}> ${date}`),
    message: commit.message.replaceAll("\0", ""),
  };
}

/** fsck reads the blobs that it cares about from the store, so they need not be in the pack. */
async function objectionTo(git: Git, flags: readonly string[], input: string): Promise<string | undefined> {
  try {
    await git.pipe(["pack-objects", "--stdout", "--quiet", "--window=0", ...flags], { input }, (pack) =>
      git.text(["index-pack", "--stdin", "--strict"], { input: pack }),
    );
    return undefined;
  } catch (error) {
    if (isFsckError(messageOf(error))) return messageOf(error);
    throw error;
  }
}
