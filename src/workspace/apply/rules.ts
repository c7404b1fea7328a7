// What the user's repository asks of a commit and of its files.

import { join, resolve } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import type { Git } from "../git.ts";
import { joinRecords, splitRecords, toText } from "../paths.ts";
import type { Repository } from "../repository.ts";
import type { Entry } from "../trees.ts";
import { listTree } from "../trees.ts";

const COMMIT_HOOKS = [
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

/** The hooks that `git commit` or `git merge` would run. We run none, since the agent may have written what they call. */
export async function findCommitHooks({ host, root }: Repository): Promise<string[]> {
  const [{ stdout }, gitFolder] = await Promise.all([
    host.attempt(["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"]),
    host.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]),
  ]);
  // Our own setting, which turns them off, is on the command line.
  const configured = [...stdout.toString().matchAll(/^(?!command\t)\w+\t(.*)/gm)].at(-1)?.[1];
  const folder = configured ? resolve(root, configured) : join(gitFolder, "hooks");
  return COMMIT_HOOKS.filter((name) => Bun.which(join(folder, name)));
}

/** A filter is a program of the user's, and only their own `.gitattributes` may say what it runs on. */
export async function requireNoNewFilter(
  git: Git,
  { before, after }: { readonly before: string; readonly after: string },
  written: readonly Entry[],
): Promise<void> {
  if (!written.some(({ path }) => /(^|\/)\.gitattributes$/i.test(path))) return;
  const paths = (await listTree(git, after)).map(({ path }) => path);
  const filtersIn = (tree: string): Promise<string[]> =>
    git.withIndex(tree, async (indexed) => {
      const input = joinRecords(paths);
      const answers = splitRecords(
        await indexed.bytes(["check-attr", "--cached", "-z", "--stdin", "filter"], { input }),
      );
      return paths.map((_, index) => answers[index * 3 + 2] ?? "");
    });
  const [old, current] = await Promise.all([filtersIn(before), filtersIn(after)]);
  for (const filter of new Set(current.filter((name, index) => name !== old[index]))) {
    const programs = await Promise.all(
      ["clean", "smudge", "process"].map((key) => git.succeeds(["config", "--get", `filter.${filter}.${key}`])),
    );
    if (!programs.some(Boolean)) continue;
    const affected = paths.filter((_, index) => current[index] === filter && old[index] !== filter).map(toText);
    throw new PatchlabError(`The agent's .gitattributes would run your ${filter} filter on ${nameList(affected)}`, {
      hints: ["If you want that, add the same rule to your own .gitattributes first. Nothing was changed."],
    });
  }
}
