// `git apply` rewrites files in place, so it is given a scratch index, and the result goes through a transaction.

import { mkdir, realpath, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { unlessMissing } from "../../support/files.ts";
import { contentHash } from "../../support/hash.ts";
import { stateFolder } from "../../support/paths.ts";
import { lastLines } from "../../support/text.ts";
import { readFilterAttributes } from "../git/attributes.ts";
import { Git } from "../git/git.ts";
import { joinRecords, splitRecords, toText } from "../git/paths.ts";
import type { Entry } from "../git/trees.ts";
import { diffTrees, indexRecords, isRegularFile } from "../git/trees.ts";
import { authoredBy, findSource } from "../repository.ts";
import { statInside } from "./disk.ts";
import { requireNothingInTheWay } from "./obstacles.ts";
import { findDamage } from "./patch-damage.ts";
import { requireNoNewFilter } from "./rules.ts";
import { currentRef, gitAt, hasUnfinishedApply, lockRepository, runTransaction } from "./transaction.ts";

/** Applies a patch to the files in a folder, all of it or none, and returns its diff stat. */
export async function applyPatchFile(
  target: string,
  patchFile: string,
  { dryRun, events }: { readonly dryRun: boolean; readonly events: Events },
): Promise<string> {
  const [folder, patch] = [resolve(target), resolve(patchFile)];
  if (!(await unlessMissing(stat(folder)))?.isDirectory()) throw new PatchlabError(`${folder} is not a folder`);
  const size = (await unlessMissing(stat(patch)))?.size;
  if (size === undefined) throw new PatchlabError(`${patch} does not exist`);
  if (size === 0) return "";

  // Paths in a patch start at the repository's root. From a subfolder, git would silently skip the others.
  const top = await new Git(folder).attempt(["rev-parse", "--show-toplevel"]);
  const root = top.exitCode === 0 ? top.stdout.toString().replace(/\n$/, "") : await realpath(folder);
  if (dryRun) return gitApply(new Git(root), patch, "--stat", "--check");

  const source = await findSource(root).catch(() => undefined);
  const gitFolder = source?.gitFolder ?? join(stateFolder(), "patching", contentHash(root));
  using _held = await lockRepository(gitFolder, events);
  await using standIn = source ? undefined : await makeStandIn(gitFolder, root);
  const place = { root, gitDir: standIn?.gitDir };
  const git = gitAt(place);
  const head = await git.text(["rev-parse", "HEAD"]);
  const { before, after, summary } = await applyToIndex(git, head, patch);
  await requireNothingInTheWay(git, before, after);
  await requireNoNewFilter(git, { before, after });
  const heads = { ref: await currentRef(git), oldHead: head, newHead: head };
  const intent = { formatVersion: 1, ...place, ...heads, before, after, indexRecords: [] } as const;
  await runTransaction(gitFolder, intent);
  return summary;
}

/** HEAD with the patch's files as they are on disk, and that with the patch applied. */
async function applyToIndex(
  git: Git,
  head: string,
  patch: string,
): Promise<{ before: string; after: string; summary: string }> {
  // Only the reversed patch lists the old names of renamed files.
  const listings = [[], ["--reverse"]].map(async (flags) => {
    const { stdout } = await git.attempt(["apply", "--numstat", "-z", ...flags, patch]);
    return splitRecords(stdout).map((record) => record.replace(/^\S+\t\S+\t/, ""));
  });
  const paths = [...new Set((await Promise.all(listings)).flat())];
  const files = paths.filter((path) => statInside(git.folder, path)?.isDirectory() === false);
  const absent = [...new Set(paths).difference(new Set(files))];
  return git.withIndex(head, async (indexed) => {
    await indexed.text(["update-index", "-z", "--force-remove", "--stdin"], { input: joinRecords(absent) });
    await indexed.text(["update-index", "-z", "--add", "--replace", "--stdin"], { input: joinRecords(files) });
    const before = await indexed.text(["write-tree"]);
    const summary = await gitApply(indexed, patch, "--stat", "--apply", "--cached");
    await cleanPlainFiles(indexed, await diffTrees(indexed, before, await indexed.text(["write-tree"])));
    return { before, after: await indexed.text(["write-tree"]), summary };
  });
}

/** A patch may hold plain text for a path that has a filter, which could garble it on the way to the disk. */
async function cleanPlainFiles(indexed: Git, changes: readonly Entry[]): Promise<void> {
  const files = changes.filter(isRegularFile);
  const filters = await readFilterAttributes(
    indexed,
    files.map(({ path }) => path),
    "disk",
  );
  for (const { mode, oid, path } of files.filter((_, index) => filters[index] !== "unspecified")) {
    const cleaned = async (...flags: string[]): Promise<string> => {
      let id = "";
      await indexed.pipe(["cat-file", ...flags, oid], {}, async (content) => {
        id = await indexed.text(["hash-object", "-w", `--path=${toText(path)}`, "--stdin"], { input: content });
      });
      return id;
    };
    const isClean = (await cleaned("--filters", `--path=${toText(path)}`).catch(() => "")) === oid;
    if (isClean) continue;
    const records = indexRecords([{ mode, oid: await cleaned("blob"), path }]);
    await indexed.text(["update-index", "-z", "--index-info"], { input: joinRecords(records) });
  }
}

async function gitApply(git: Git, patch: string, ...flags: string[]): Promise<string> {
  const args = [...flags, patch];
  const { exitCode, stdout, stderr } = await git.attempt(["apply", "--whitespace=nowarn", ...args]);
  if (exitCode === 0) return stdout.toString().trimEnd();
  if (await git.succeeds(["apply", "--reverse", "--check", ...args.filter((arg) => arg !== "--apply")]))
    throw new PatchlabError("The files have this patch already, and nothing was changed");
  const damage = await findDamage(patch, stderr);
  if (damage) throw damage;
  throw new PatchlabError(`The patch does not apply, and nothing was changed\n${lastLines(stderr, 20)}`, {
    hints: ["To merge it with conflict markers, commit your edits and run: git apply --3way PATCH_FILE"],
  });
}

/** A repository for a folder that has none. It stays while it holds an unfinished apply. */
async function makeStandIn(gitDir: string, root: string): Promise<{ gitDir: string } & AsyncDisposable> {
  const remove = (): Promise<void> => rm(gitDir, { recursive: true, force: true });
  await remove();
  await mkdir(gitDir, { recursive: true, mode: 0o700 });
  await new Git(gitDir).text(["init", "--quiet", "--bare", "--template="]);
  const git = gitAt({ root, gitDir }).with(authoredBy({ name: "patchlab", email: "patchlab@localhost" }));
  const start = await git.commitTree(await git.text(["mktree"], { input: "" }), [], "Start");
  await git.text(["update-ref", "HEAD", start]);
  return { gitDir, [Symbol.asyncDispose]: async () => (hasUnfinishedApply(gitDir) ? undefined : remove()) };
}
