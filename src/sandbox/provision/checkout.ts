import { posix } from "node:path";
import { messageOf, PatchlabError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { branchName } from "../../workspace/branches.ts";
import { moveCheckout } from "../../workspace/rounds/move.ts";
import type { CachedCommit, Checkout } from "../../workspace/transfer.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "../state/sandbox.ts";

/** `cached` is what the container's image already has of each repository. */
export function baselineCheckouts(sandbox: Sandbox, cached: readonly CachedCommit[] = []): Checkout[] {
  return sandbox.repositories.map((one) => ({ ...checkoutOf(sandbox, one), cached: cached[one.index] }));
}

/** From the baselines to the collected work, where there is any. */
export function workCheckouts(sandbox: Sandbox): Checkout[] {
  return sandbox.repositories
    .filter(({ record }) => record.work.innerTip !== record.baseline.innerCommit)
    .map((one) => ({ ...checkoutOf(sandbox, one), tip: one.record.work.innerTip, cached: one.record.baseline }));
}

/** Brings a running container to the work as `update` or `undo` has left it. Nothing may run there before this. */
export async function moveStaleCheckouts(sandbox: LockedSandbox): Promise<void> {
  for (const one of sandbox.repositories) {
    const { staleCheckout, work, containerPath } = one.record;
    if (!staleCheckout) continue;
    await moveCheckout({ ...checkoutOf(sandbox, one), tip: work.innerTip }, staleCheckout).catch((cause) => {
      throw new PatchlabError(`The files in ${containerPath} could not be brought up to date: ${messageOf(cause)}`, {
        hints: [
          "The work is safe on this machine, and the next command tries again",
          `If it keeps failing, remove the container ${sandbox.container.name}, and it is made anew`,
        ],
        cause,
      });
    });
    await sandbox.updateRepository(one.index, { staleCheckout: undefined });
  }
}

function checkoutOf({ id, record: { plan } }: Sandbox, { repository, inside, record }: SandboxRepository): Checkout {
  const { baseline, scope } = record;
  const start = isInside(inside.path, plan.workingFolder) ? [posix.relative(inside.path, plan.workingFolder)] : [];
  const folders = [...scope.sources, ...start];
  return { repository, inside, baseline, tip: baseline.innerCommit, branch: branchName(id), folders };
}
