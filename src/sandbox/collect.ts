// Where the agent's work leaves the container, is checked, and reaches its branch.

import { messageOf, PatchlabError } from "../support/errors.ts";
import { REDACTED } from "../support/fingerprints.ts";
import { nameList } from "../support/text.ts";
import { adoptBranches, quarantineRef } from "../workspace/branches.ts";
import { collect } from "../workspace/collect/collect.ts";
import { originOf } from "./state/record.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "./state/sandbox.ts";

export interface CollectOptions {
  /** Without a container, a branch that was deleted or blocked still gets the work as last collected. */
  readonly isAwake: boolean;
  /** The container is not gone, and has nothing new. */
  readonly isAsleep?: boolean;
  /** Commits inside what the agent left uncommitted. Only once the agent has stopped. */
  readonly commitsLeftovers: boolean;
}

/** A repository that fails does not hold the others back. */
export async function collectWork(sandbox: LockedSandbox, options: CollectOptions): Promise<void> {
  const failures: { root: string; error: unknown }[] = [];
  for (const one of sandbox.repositories)
    await collectOne(sandbox, one, options).catch((error) => failures.push({ root: one.record.root, error }));
  const [first] = failures;
  if (!first) return;
  if (sandbox.repositories.length === 1) throw first.error;
  const lines = failures.map(({ root, error }) => `The work in ${root} was not collected: ${messageOf(error)}`);
  const hints = failures.flatMap(({ error }) => (error instanceof PatchlabError ? error.hints : []));
  throw new PatchlabError(lines.join("\n"), { hints: [...new Set(hints)], cause: first.error });
}

async function collectOne(
  sandbox: LockedSandbox,
  { index, repository, inside, record, refusedPatchPath }: SandboxRepository,
  { isAwake, isAsleep, commitsLeftovers }: CollectOptions,
): Promise<void> {
  if (record.adopted) await adoptBranches(repository.host, sandbox.id, record.adopted);
  const { work } = await collect(repository, {
    ...originOf(record),
    id: sandbox.id,
    previous: record.work,
    fingerprints: sandbox.record.fingerprints,
    refusedPatchPath,
    inside: isAwake && !record.staleCheckout ? inside : undefined,
    isAsleep,
    commitsLeftovers,
    leftoverMessage: leftoverMessage(sandbox),
  });
  await sandbox.updateRepository(index, { work, adopted: undefined });
}

export function requireNoLeak({ id, label, record }: Sandbox): void {
  const places = record.repositories.flatMap(({ work }) => work.leakedInto);
  if (places.length === 0) return;
  throw new PatchlabError(`One of your credentials is in the agent's work: ${nameList(places)}`, {
    hints: [
      `Those commits are kept off the branch, on ${quarantineRef(id)}, with ${REDACTED} in its place`,
      `Take the credential out of the files and of any commit inside: patchlab shell ${label}`,
    ],
  });
}

function leftoverMessage({ id, record }: Sandbox): string {
  const session = record.sessions.at(-1);
  if (session?.status !== "running") return `Changes made in sandbox ${id}`;
  const origin = `session ${session.number} of sandbox ${id}`;
  return session.task ? `${session.task}\n\nLeft uncommitted in ${origin}.` : `Changes from ${origin}`;
}
