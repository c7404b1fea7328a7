// What the user's repository asks of a commit and of its files.

import { join, resolve } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import { attributesIn, namesFilter } from "../git/attributes.ts";
import type { Git } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import { toText } from "../git/paths.ts";
import type { Entry } from "../git/trees.ts";
import { isRegularFile, listTree } from "../git/trees.ts";
import type { Repository } from "../repository.ts";

interface TreeChange {
  readonly before: string;
  readonly after: string;
}

/** Those that `git commit` or `git merge` would run. */
export const COMMIT_HOOKS = [
  "pre-commit",
  "pre-merge-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "post-merge",
];

export async function signsCommits({ host }: Repository): Promise<boolean> {
  return (await host.text(["config", "--type=bool", "--default=false", "commit.gpgSign"])) === "true";
}

/** Those of `names` that the repository has. We run none, since the agent may have written what they call. */
export async function findHooks({ host, root }: Repository, names: readonly string[]): Promise<string[]> {
  const [{ stdout }, gitFolder] = await Promise.all([
    host.attempt(["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"]),
    host.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]),
  ]);
  // Our own setting, which turns them off, is on the command line.
  const configured = [...stdout.toString().matchAll(/^(?!command\t)\w+\t(.*)/gm)].at(-1)?.[1];
  const folder = configured ? resolve(root, configured) : join(gitFolder, "hooks");
  return names.filter((name) => Bun.which(join(folder, name)));
}

/** A filter is a program of the user's, and only their own `.gitattributes` may say what it runs on. */
export async function requireNoNewFilter(git: Git, trees: TreeChange): Promise<void> {
  if (!(await changesAttributes(git, trees))) return;
  const paths = (await listTree(git, trees.after)).map(({ path }) => path);
  for (const [filter, affected] of await findNewFilters(git, trees, paths)) {
    const programs = ["clean", "smudge", "process"].map((key) =>
      git.succeeds(["config", "--get", `filter.${filter}.${key}`]),
    );
    if (!(await Promise.all(programs)).includes(true)) continue;
    throw new PatchlabError(`The agent's .gitattributes would run your ${filter} filter on ${nameList(affected)}`, {
      hints: ["If you want that, commit the same rule yourself first. Nothing was changed."],
    });
  }
}

/** The work went through the filters of its baseline. Under one that the user has added since, it would be plain text. */
export async function requireFiltered(git: Git, sinceBaseline: TreeChange, written: readonly Entry[]): Promise<void> {
  if (!(await changesAttributes(git, sinceBaseline))) return;
  const paths = written.filter(isRegularFile).map(({ path }) => path);
  for (const [filter, affected] of await findNewFilters(git, sinceBaseline, paths)) {
    throw new PatchlabError(
      `Your ${filter} filter is newer than the sandbox, and has not run on ${nameList(affected)}`,
      {
        hints: [
          "Write the work with: patchlab patch -o FILE",
          "Bring it to your files with: patchlab apply . FILE, and commit those",
        ],
      },
    );
  }
}

async function changesAttributes(git: Git, { before, after }: TreeChange): Promise<boolean> {
  return !(await git.succeeds(["diff-tree", "-r", "--quiet", before, after, "--", ":(icase)*.gitattributes"]));
}

/** By the filter's name, the paths that it has taken on. */
async function findNewFilters(
  git: Git,
  { before, after }: TreeChange,
  paths: readonly GitPath[],
): Promise<Map<string, string[]>> {
  const [old, current] = await Promise.all([
    attributesIn(git, before, "filter", paths),
    attributesIn(git, after, "filter", paths),
  ]);
  const found = new Map<string, string[]>();
  for (const [index, filter] of current.entries()) {
    if (filter !== old[index] && namesFilter(filter)) found.getOrInsert(filter, []).push(toText(paths[index] ?? ""));
  }
  return found;
}
