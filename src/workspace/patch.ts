import * as v from "valibot";
import type { Parsed } from "../support/schemas.ts";
import type { Git } from "./git/git.ts";

// Plumbing ignores the user's diff settings, which could change prefixes or run programs on the agent's files.
const DIFF = ["-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames"];

/** A patch that `git apply` turns back into the same bytes. */
export function patchCommand(from: string, to: string): string[] {
  return [...DIFF, "--patch", "--binary", "--full-index", from, to];
}

export function diffCommand(from: string, to: string): string[] {
  return [...DIFF, "--patch", from, to];
}

export function statCommand(from: string, to: string): string[] {
  return [...DIFF, "--stat=100", from, to];
}

export const ChangeSize = v.object({ files: v.number(), insertions: v.number(), deletions: v.number() });
export type ChangeSize = Parsed<typeof ChangeSize>;

export const NO_CHANGE: ChangeSize = { files: 0, insertions: 0, deletions: 0 };

export async function measureChange(git: Git, from: string, to: string): Promise<ChangeSize> {
  if (from === to) return NO_CHANGE;
  const summary = await git.text([...DIFF, "--shortstat", from, to]);
  const count = (noun: string): number => Number(new RegExp(`(\\d+) ${noun}`).exec(summary)?.[1] ?? 0);
  return { files: count("file"), insertions: count("insertion"), deletions: count("deletion") };
}

export function diffStat(git: Git, from: string, to: string, mostFiles?: number): Promise<string> {
  const limit = mostFiles === undefined ? [] : [`--stat-count=${mostFiles}`];
  return git.text([...DIFF, "--stat=100", ...limit, from, to]);
}

export async function differs(git: Git, from: string, to: string, pathspecs: readonly string[]): Promise<boolean> {
  return (await git.text(["diff-tree", "-r", "--name-only", from, to, "--", ...pathspecs])) !== "";
}
