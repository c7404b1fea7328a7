import type { SandboxRecord } from "./state/record.ts";

/** For the agent. Nothing without `--protect`. */
export function protectionNote({ repositories }: SandboxRecord): string | undefined {
  const globs = [...new Set(repositories.flatMap(({ scope }) => scope.protected ?? []))];
  if (globs.length === 0) return undefined;
  return [
    `The user has protected the files that match these patterns, written as in .gitignore: ${globs.join(", ")}.`,
    "Do not edit, add or delete such files. Changes to them are discarded, and the check runs on the originals.",
    "If the task cannot be done without changing them, say so.",
  ].join(" ");
}
