// The paths after `--`, which mean what they would to git in the current folder.

import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, normalize, relative, resolve } from "node:path";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { UsageError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { findSource } from "../../workspace/repository.ts";

/**
 * By the index of each repository that they concern, the paths as git pathspecs from its root. Outside the sandbox's
 * repositories, a path that leads into none is taken from the root of each. Without paths, each has an empty list.
 */
export async function pathspecsFor(
  { repositories, label }: Sandbox,
  words: readonly string[],
): Promise<Map<number, string[]>> {
  if (words.length === 0) return new Map(repositories.map(({ index }) => [index, []]));
  const here = await findSource(".").catch(() => undefined);
  const places = repositories
    .map(({ index, record }) => ({ index, root: here?.gitFolder === record.gitFolder ? here.root : record.root }))
    .toSorted((a, b) => b.root.length - a.root.length);
  const current = places.find(({ root }) => isInside(root, process.cwd()));

  const pathspecs = new Map<number, string[]>();
  for (const word of words) {
    if (word === "") throw new UsageError("A path after -- is empty", "Write . for the current folder");
    const [, magic = "", path = ""] = /^(:\([^)]*\)|:[/!^]*:?|)(.*)$/s.exec(word) ?? [];
    const isFromRoot = /^:[!^]*\/|[(,]top[,)]/.test(magic);
    const absolute = throughLinks(path);
    const owner = isFromRoot ? current : places.find(({ root }) => isInside(root, absolute));
    if (owner) {
      pathspecs.getOrInsert(owner.index, []).push(isFromRoot ? word : `${magic}./${relative(owner.root, absolute)}`);
    } else if (current || isAbsolute(path) || normalize(path).split("/")[0] === "..") {
      throw new UsageError(`${word} is outside the repositories of sandbox ${label}`);
    } else {
      for (const { index } of places) pathspecs.getOrInsert(index, []).push(word);
    }
  }
  return pathspecs;
}

/** A repository's root is known by its real path, and the shell's `$PWD` may not be. */
function throughLinks(path: string): string {
  const { PWD = "" } = process.env;
  const isBelowShell = isAbsolute(path) && isAbsolute(PWD) && isInside(PWD, path) && existsSync(PWD);
  return isBelowShell ? join(realpathSync(PWD), relative(PWD, path)) : resolve(path);
}
