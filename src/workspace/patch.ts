import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { PatchlabError } from "../support/errors.ts";
import { unlessMissing } from "../support/files.ts";
import { lastLines } from "../support/text.ts";
import { Git } from "./git.ts";

// Plumbing ignores the user's diff settings, which could change prefixes or run programs on the agent's files.
const DIFF = ["-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames"];

/** A patch that `git apply` turns back into the same bytes. */
export function patchCommand(from: string, to: string): string[] {
  return [...DIFF, "--patch", "--binary", "--full-index", from, to];
}

export function diffCommand(from: string, to: string): string[] {
  return [...DIFF, "--patch", from, to];
}

export function diffStat(git: Git, from: string, to: string, mostFiles?: number): Promise<string> {
  const limit = mostFiles === undefined ? [] : [`--stat-count=${mostFiles}`];
  return git.text([...DIFF, "--stat=100", ...limit, from, to]);
}

/** Applies a patch to the files in a folder, all of it or none, and returns its diff stat. */
export async function applyPatchFile(target: string, patchFile: string, dryRun: boolean): Promise<string> {
  const [folder, patch] = [resolve(target), resolve(patchFile)];
  if (!(await unlessMissing(stat(folder)))?.isDirectory()) throw new PatchlabError(`${folder} is not a folder`);
  const size = (await unlessMissing(stat(patch)))?.size;
  if (size === undefined) throw new PatchlabError(`${patch} does not exist`);
  if (size === 0) return "";

  // Paths in a patch start at the repository's root. From a subfolder, git would silently skip the others.
  const top = await new Git(folder).attempt(["rev-parse", "--show-toplevel"]);
  const git = new Git(top.exitCode === 0 ? top.stdout.toString().replace(/\n$/, "") : folder);
  const flags = ["--whitespace=nowarn", "--stat", dryRun ? "--check" : "--apply"];
  const { exitCode, stdout, stderr } = await git.attempt(["apply", ...flags, patch]);
  if (exitCode === 0) return stdout.toString().trimEnd();
  throw new PatchlabError(`The patch does not apply, and nothing was changed\n${lastLines(stderr, 20)}`, {
    hints: ["To merge it with conflict markers, commit your edits and run: git apply --3way PATCH_FILE"],
  });
}
