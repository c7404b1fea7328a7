import { posix } from "node:path";
import { isInside } from "../../support/files.ts";
import { branchName } from "../../workspace/branches.ts";
import type { CachedCommit, Checkout } from "../../workspace/transfer.ts";
import type { Sandbox, SandboxRepository } from "../state/sandbox.ts";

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

function checkoutOf({ id, record: { plan } }: Sandbox, { repository, inside, record }: SandboxRepository): Checkout {
  const { baseline, scope } = record;
  const start = isInside(inside.path, plan.workingFolder) ? [posix.relative(inside.path, plan.workingFolder)] : [];
  const folders = [...scope.sources, ...start];
  return { repository, inside, baseline, tip: baseline.innerCommit, branch: branchName(id), folders };
}
