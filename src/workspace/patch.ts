import type { Git } from "./git.ts";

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
