// git overwrites ignored files without a word, and they have no other copy. The disk is asked and not git,
// because only the disk knows which names are one file: it may ignore case, or how an accent is composed.

import { readdirSync } from "node:fs";
import { PatchlabError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import type { Git } from "../git/git.ts";
import { foldersAbove, type GitPath, toText } from "../git/paths.ts";
import { ABSENT, diffTrees } from "../git/trees.ts";
import { pathOnDisk, statOf } from "./disk.ts";

/** Refuses to go from the tree `from` to the tree `to` if a new path would replace a file that is not to be removed. */
export async function requireNothingInTheWay(git: Git, from: string, to: string): Promise<void> {
  const [added, removed] = await Promise.all([pathsOnlyIn(git, to, from), pathsOnlyIn(git, from, to)]);
  const onDisk = (path: GitPath): Buffer => pathOnDisk(git.folder, path);
  const leaving = new Set(removed.map((path) => statOf(onDisk(path))?.ino));

  const holdsStayingFile = (path: GitPath): boolean => {
    const stats = statOf(onDisk(path));
    if (!stats?.isDirectory()) return stats !== undefined && !leaving.has(stats.ino);
    return readdirSync(onDisk(path), "latin1").some((name) => holdsStayingFile(`${path}/${name}`));
  };
  const isBlocked = (path: GitPath): boolean =>
    holdsStayingFile(foldersAbove(path).find((folder) => !statOf(onDisk(folder))?.isDirectory()) ?? path);

  const blocked = added.filter(isBlocked);
  if (blocked.length === 0) return;
  throw new PatchlabError(`Files of yours are in the way: ${nameList(blocked.map(toText))}`, {
    hints: [
      "Yours are ignored by git, or named the same but for case",
      "Move them and apply again. Nothing was changed.",
    ],
  });
}

async function pathsOnlyIn(git: Git, tree: string, other: string): Promise<GitPath[]> {
  return (await diffTrees(git, tree, other)).filter(({ mode }) => mode === ABSENT).map(({ path }) => path);
}
