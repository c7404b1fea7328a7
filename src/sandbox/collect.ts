// Where the agent's work leaves the container, is checked, and reaches its branch.

import { PatchlabError } from "../support/errors.ts";
import { nameList } from "../support/text.ts";
import { quarantineRef } from "../workspace/branches.ts";
import { updateBranch } from "../workspace/collect.ts";
import { commitLeftovers, receiveWork } from "../workspace/transfer.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "./state/sandbox.ts";

export interface CollectOptions {
  /** Without a container, a branch that was deleted or blocked still gets the work as last collected. */
  readonly isAwake: boolean;
  /** Commits inside what the agent left uncommitted. Only once the agent has stopped. */
  readonly commitsLeftovers: boolean;
}

export async function collectWork(sandbox: LockedSandbox, options: CollectOptions): Promise<void> {
  for (const repository of sandbox.repositories) await collectRepository(sandbox, repository, options);
}

async function collectRepository(
  sandbox: LockedSandbox,
  { index, repository, inside, record, refusedPatchPath }: SandboxRepository,
  { isAwake, commitsLeftovers }: CollectOptions,
): Promise<void> {
  const { id, fingerprints } = sandbox.record;
  const { baseline, scope, work: previous } = record;
  const withheld = [...record.withheld, ...record.copies];
  const received = isAwake
    ? await receiveWork(repository, inside, [baseline.innerCommit, previous.innerTip], leftoverMessage(sandbox))
    : { head: previous.innerTip, tip: previous.innerTip, leftInside: [] };
  const collection = { id, baseline, scope, withheld, previous, fingerprints, refusedPatchPath };
  const work = await updateBranch(repository, collection, received);
  await sandbox.updateRepository(index, { work });
  // A credential in uncommitted work can still be taken out, but not once it is committed.
  if (commitsLeftovers && work.leakedInto.length === 0) await commitLeftovers(inside, received);
}

export function requireNoLeak({ id, record }: Sandbox): void {
  const places = record.repositories.flatMap(({ work }) => work.leakedInto);
  if (places.length === 0) return;
  throw new PatchlabError(`One of your credentials is in the agent's work: ${nameList(places)}`, {
    hints: [
      `Those commits are kept off the branch, on ${quarantineRef(id)}. Do not push that ref.`,
      `Take the credential out of the files and of any commit inside: patchlab shell ${id}`,
    ],
  });
}

function leftoverMessage({ id, record }: Sandbox): string {
  const session = record.sessions.at(-1);
  if (session?.status !== "running") return `Changes made in sandbox ${id}`;
  const origin = `session ${session.number} of sandbox ${id}`;
  return session.task ? `${session.task}\n\nLeft uncommitted in ${origin}.` : `Changes from ${origin}`;
}
