import { PatchlabError } from "../support/errors.ts";
import { REDACTED } from "../support/fingerprints.ts";
import { displayCommand, nameList } from "../support/text.ts";
import { branchName } from "../workspace/branches.ts";
import { protectionRule } from "../workspace/scope.ts";
import { requireNoLeak } from "./collect.ts";
import { catchUp } from "./session/recover.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "./state/sandbox.ts";

/**
 * Collects, warns of what did not reach the branch, and runs `use` while no other command can interfere.
 * It is for handing the work on, so it refuses work that has the marks of a conflict.
 */
export function withCollectedWork<T>(sandbox: Sandbox, use: (locked: LockedSandbox) => Promise<T>): Promise<T> {
  return withWorkToRead(sandbox, (locked) => {
    requireNoConflicts(locked);
    return use(locked);
  });
}

/** The same for work in any state. */
export async function withWorkToRead<T>(sandbox: Sandbox, use: (locked: LockedSandbox) => Promise<T>): Promise<T> {
  using locked = await sandbox.lock();
  await catchUp(locked);
  for (const repository of locked.repositories) warnOfWorkOffBranch(locked, repository);
  requireNoLeak(locked);
  return await use(locked);
}

export function warnOfWorkOffBranch(
  { id, label, events }: Sandbox,
  { record, refusedPatchPath }: SandboxRepository,
): void {
  const { work } = record;
  if (work.obstacle) events.warn(`${branchName(id)} ${work.obstacle}, so the latest work is on ${work.branch}`);
  const saved = `They are saved in ${displayCommand([refusedPatchPath])}`;
  const unfiltered = new Set(work.unfiltered.map(({ path }) => path));
  const isProtected = protectionRule(record.scope);
  const guarded = work.refused.filter(isProtected);
  if (guarded.length > 0) events.warn(`Left out the agent's changes to protected files: ${nameList(guarded)}`, saved);
  const hidden = work.refused.filter((path) => !unfiltered.has(path) && !isProtected(path));
  if (hidden.length > 0)
    events.warn(`Refused changes to paths that are withheld, left out or in a submodule: ${nameList(hidden)}`, saved);
  for (const [cause, files] of Map.groupBy(work.unfiltered, ({ filter, problem }) => `${filter} filter ${problem}`)) {
    events.warn(
      `Refused changes to ${nameList(files.map(({ path }) => path))}, because your ${cause}`,
      saved,
      `Once the filter works, they reach the branch with: patchlab diff ${label}`,
    );
  }
  if (work.redacted.length > 0)
    events.warn(`One of your credentials was in ${nameList(work.redacted)}, and is saved as ${REDACTED}`);
  const inside = [...work.leftInside, ...work.nestedRepositories.map((path) => `nested repository ${path}`)];
  if (inside.length > 0)
    events.warn(`Only in the container, not on the branch: ${nameList(inside)}. See: patchlab shell ${label}`);
}

/** `paths` names them, where more is known than which files have marks. */
export function requireNoConflicts(sandbox: Sandbox, paths?: readonly string[]): void {
  const conflicts = describeConflicts(sandbox, paths);
  if (conflicts) throw new PatchlabError(conflicts.message, conflicts);
}

export function warnOfConflicts(sandbox: Sandbox): void {
  const conflicts = describeConflicts(sandbox);
  if (conflicts) sandbox.events.warn(conflicts.message, ...conflicts.hints);
}

function describeConflicts(
  { record, label }: Sandbox,
  paths?: readonly string[],
): { message: string; hints: string[] } | undefined {
  const marked = record.repositories.flatMap(({ work }) => work.conflicts);
  if (marked.length === 0) return undefined;
  return {
    message: `Sandbox ${label} has unresolved conflicts with your changes: ${nameList(paths ?? marked)}`,
    hints: [
      `Have the agent resolve them with: patchlab resume ${label} -p "resolve it"`,
      `Or edit ${nameList(marked)} yourself, in: patchlab shell ${label}`,
    ],
  };
}
