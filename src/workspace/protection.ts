// `--protect`: files that the branch and the check get as the baseline has them, whatever the agent does.

import { PatchlabError } from "../support/errors.ts";
import { shellScript } from "../support/runner.ts";
import { lastLines } from "../support/text.ts";
import { editTree } from "./git/edit-tree.ts";
import type { Git } from "./git/git.ts";
import { readObjects } from "./git/objects.ts";
import { collidesWith, type GitPath, joinRecords, splitRecords, toText } from "./git/paths.ts";
import { type Entry, isRegularFile, listTree } from "./git/trees.ts";
import type { Repository } from "./repository.ts";
import { protectionRule, type Scope } from "./scope.ts";
import protectScript from "./scripts/protect.sh" with { type: "text" };
import { moveRules } from "./snapshot/ignore-rules.ts";
import type { Baseline } from "./snapshot/snapshot.ts";
import type { ContainerRepository } from "./transfer.ts";

interface Protection {
  readonly baseline: Baseline;
  readonly scope: Scope;
}

/** A file or a link in the place of a protected file's folder is a change to that file too. */
export async function protectedChangeRule(
  git: Git,
  { baseline, scope }: Protection,
): Promise<(path: GitPath) => boolean> {
  if (!scope.protected) return () => false;
  const isProtected = protectionRule(scope);
  const paths = (await listTree(git, baseline.innerCommit)).map(({ path }) => path);
  const replacesProtected = collidesWith(paths.filter((path) => isProtected(toText(path))));
  return (path) => isProtected(toText(path)) || replacesProtected(path);
}

/**
 * Removes the container's protected files and writes the baseline's. All that decides it comes from the host.
 * What the baseline's own rules ignore stays, such as a package's tests in `node_modules`, and so do `copies`.
 */
export async function restoreProtectedFiles(
  { git }: Repository,
  { container, path: folder }: ContainerRepository,
  { baseline, scope, copies }: Protection & { readonly copies: readonly string[] },
): Promise<void> {
  if (!scope.protected) return;
  const matches = protectionRule(scope);
  const isProtected = (path: GitPath): boolean => matches(toText(path));
  const isCopy = collidesWith(copies);
  const files = await listTree(git, baseline.innerCommit);
  const objectFormat = baseline.innerCommit.length === 64 ? "sha256" : "sha1";
  const script = (...args: string[]): string[] => shellScript(protectScript, folder, objectFormat, ...args);

  const listing = await container.attempt(script("list"), { input: await allIgnoreRules(git, baseline, files) });
  // git only warns of a folder that it cannot read, and a file could hide there.
  if (listing.exitCode !== 0 || listing.stderr.includes("could not open directory"))
    throw new PatchlabError(lastLines(listing.stderr, 5));
  const present = splitRecords(listing.stdout).map((path) => path.replace(/^\.\//, ""));
  const unwanted = present.filter((path) => isProtected(path) && !isCopy(toText(path)));
  await container.text(script("remove"), { input: joinRecords(unwanted) });

  const trees = await Promise.all([
    treeOf(git, named(files, ".gitattributes")),
    treeOf(
      git,
      files.filter(({ path }) => isProtected(path)),
    ),
  ]);
  await git.pipe(
    ["pack-objects", "--revs", "--stdout", "--quiet", "--window=0"],
    { input: `${trees.join("\n")}\n` },
    (pack) => container.text(script("write", ...trees), { input: pack }),
  );
}

/** As one list, in which a deeper folder's rules come later and win. */
async function allIgnoreRules(git: Git, { ignoreRules }: Baseline, files: readonly Entry[]): Promise<string> {
  const ignoreFiles = named(files, ".gitignore").toSorted((a, b) => a.path.length - b.path.length);
  const texts = new Map<string, string>();
  const oids = ignoreFiles.map(({ oid }) => oid);
  await readObjects(git, oids, ({ name, content }) => texts.set(name, new TextDecoder().decode(content)));
  const rules = ignoreFiles.map(({ oid, path }) => moveRules(texts.get(oid) ?? "", toText(path).replace(/[^/]*$/, "")));
  return `${[ignoreRules, ...rules].join("\n")}\n`;
}

function named(files: readonly Entry[], name: string): Entry[] {
  return files.filter((file) => isRegularFile(file) && `/${file.path}`.endsWith(`/${name}`));
}

async function treeOf(git: Git, files: readonly Entry[]): Promise<string> {
  return editTree(git, await git.text(["mktree"]), files);
}
