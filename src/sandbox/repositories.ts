// The user's repositories do not stand still: they are moved, cloned afresh, and left in the middle of an apply.

import { existsSync } from "node:fs";
import { PatchlabError } from "../support/errors.ts";
import { finishInterruptedApply } from "../workspace/apply/transaction.ts";
import { tipRef } from "../workspace/branches.ts";
import { Git } from "../workspace/git/git.ts";
import { findSource } from "../workspace/repository.ts";
import type { RepositoryRecord } from "./state/record.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "./state/sandbox.ts";

/** Makes each repository fit to take the sandbox's work, or says why it is not. */
export async function reachRepositories(sandbox: LockedSandbox): Promise<void> {
  for (const one of sandbox.repositories) if (!existsSync(one.record.gitFolder)) await followMove(sandbox, one);
  for (const one of sandbox.repositories) {
    await finishInterruptedApply(one.record.gitFolder, sandbox.events);
    await restoreCommits(sandbox, one);
  }
}

/** Whether the current folder is in this repository at a new place. Its refs have moved with it. */
export async function hasMovedHere(id: string, record: RepositoryRecord): Promise<boolean> {
  return !existsSync(record.gitFolder) && new Git(".").succeeds(["show-ref", "--verify", tipRef(id, record.work.tip)]);
}

async function followMove(sandbox: LockedSandbox, { index, record, repository }: SandboxRepository): Promise<void> {
  const { id, events } = sandbox;
  if (!(await hasMovedHere(id, record))) {
    throw new PatchlabError(`The repository of sandbox ${id} is no longer at ${record.root}`, {
      hints: [`Run this in its new place, or give the sandbox up with: patchlab destroy ${id} --force`],
    });
  }
  const here = await findSource(".");
  await repository.followMove(record.gitFolder, here.gitFolder);
  await sandbox.updateRepository(index, { root: here.root, gitFolder: here.gitFolder });
  events.info(`The repository of sandbox ${id} has moved to ${here.root}`);
}

/** A fresh clone lacks what we gave the repository that it replaces. */
async function restoreCommits({ id, events }: Sandbox, { record, repository }: SandboxRepository): Promise<void> {
  const { tip } = record.work;
  if (await repository.host.succeeds(["cat-file", "-e", tip])) return;
  const known = await repository.host.lines(["for-each-ref", "--format=%(objectname)"]);
  await repository.publish(tip, known).catch((cause) => {
    throw new PatchlabError(`${record.root} lacks the commits that sandbox ${id} started from`, {
      hints: [`Fetch them into it, or copy the agent's files out with: patchlab shell ${id}`],
      cause,
    });
  });
  events.info(`${record.root} had lost the branch of sandbox ${id}, and gets it again`);
}
