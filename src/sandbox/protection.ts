import type { Events } from "../support/events.ts";
import { toText } from "../workspace/git/paths.ts";
import { protectionRule, type Scope } from "../workspace/scope.ts";
import type { Snapshot } from "../workspace/snapshot/snapshot.ts";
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

/** A slip in a pattern would protect nothing, in silence. `place` names the repository, where there are several. */
export function warnOfIdlePatterns(scope: Scope, { files }: Snapshot, place: string, events: Events): void {
  for (const glob of (scope.protected ?? []).filter((one) => !one.startsWith("!"))) {
    const matches = protectionRule({ ...scope, protected: [glob] });
    if (!files.some(({ path }) => matches(toText(path))))
      events.warn(`--protect ${glob} matches no file${place}, so it only keeps new ones out`);
  }
}
