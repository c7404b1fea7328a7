// What a local branch and a pull request have in common.

import { PatchlabError, UsageError } from "../../support/errors.ts";
import { nameList, plural } from "../../support/text.ts";
import {
  type BranchCommits,
  type Destination,
  type Handover,
  type Misfit,
  planHandover,
} from "../../workspace/apply/handovers.ts";
import { Git } from "../../workspace/git/git.ts";
import { toText } from "../../workspace/git/paths.ts";
import { agentWork, commitOptions, type WorkOptions, warnOfUserCommits } from "../apply.ts";
import type { LockedSandbox, SandboxRepository } from "../state/sandbox.ts";

export interface Target extends Destination, Pick<Handover, "kind" | "branch"> {
  /** What the user calls the trunk, such as `HEAD` or `origin/main`. */
  readonly trunkName: string;
}

export async function requireBranchName(name: string): Promise<void> {
  const isValid =
    !/^(-|HEAD$|@$)/.test(name) && (await new Git("/").succeeds(["check-ref-format", `refs/heads/${name}`]));
  if (!isValid) throw new UsageError(`"${name}" cannot name a branch`, "See the rules with: git help check-ref-format");
  if (/^patchlab(\/[0-9a-f]{8}(-\d+)?)?$/.test(name))
    throw new UsageError(`The name ${name} is kept for sandboxes' own branches`, "Choose another");
}

export function handoversTo({ record }: SandboxRepository, kind: Handover["kind"], branch: string): Handover[] {
  return record.handovers.filter((handover) => handover.kind === kind && handover.branch === branch);
}

/** Makes the commits in the sandbox's store, or says why the work does not fit. */
export async function prepareCommits(
  sandbox: LockedSandbox,
  { repository, record }: SandboxRepository,
  target: Target,
  options: WorkOptions,
): Promise<BranchCommits> {
  const { id, events } = sandbox;
  const work = { ...agentWork(id, record), only: options.only };
  const { result, leftOut } = await planHandover(repository, work, target, await commitOptions(repository, options));
  if (result.kind !== "commits") throw misfitError(sandbox.label, target, result);

  await warnOfUserCommits(sandbox, repository);
  if (result.commitCount === 0 && !target.existing) return result;
  const edits = nameList(leftOut.edits.map(({ path }) => toText(path)));
  if (edits) events.warn(`The agent also had your uncommitted edits, which are left out: ${edits}`);
  if (leftOut.committed.length > 0) {
    const commits = plural(leftOut.commitCount, "commit");
    events.warn(`The agent also had ${commits} that ${target.trunkName} lacks, and ${target.branch} goes without`);
  }
  if (result.squashedInstead) events.info("The agent's commits do not apply one by one, so they are squashed");
  return result;
}

/** Gives the repository the commits, and has `deliver` move the branch to them. */
export async function handOver<T>(
  sandbox: LockedSandbox,
  { index, repository, record }: SandboxRepository,
  { kind, branch, trunk, existing }: Target,
  { tip, commit, ownTree }: BranchCommits,
  deliver: () => Promise<T>,
): Promise<T> {
  await repository.publish(commit, [trunk, existing?.head ?? trunk, record.work.tip]);
  const handover = { kind, branch, baseline: record.baseline.commit, tip, commit, ownTree };
  const note = (isDone: boolean): Promise<void> =>
    sandbox.updateRepository(index, { handovers: [...record.handovers, { ...handover, isDone }] });
  await note(false);
  const delivered = await deliver();
  await note(true);
  return delivered;
}

/** How the user has the agent resolve a conflict. */
export function resolvingCommands(label: string): string {
  return `patchlab update ${label}; patchlab resume ${label} -p "resolve it"`;
}

function misfitError(label: string, target: Target, misfit: Misfit): PatchlabError {
  const { branch, trunkName } = target;
  const isRemote = target.kind === "pull request";
  const files = nameList(misfit.files);
  const resolve = resolvingCommands(label);
  const refusal = (problem: string, hint: string): PatchlabError => new PatchlabError(problem, { hints: [hint] });
  switch (misfit.kind) {
    case "needs edits":
      return refusal(
        `The agent's work builds on your uncommitted edits in ${files}`,
        `${isRemote ? "Commit and push" : "Commit"} those edits, and run this again`,
      );
    case "needs commits":
      return refusal(
        `The agent's work builds on commits that ${trunkName} lacks, in ${files}`,
        isRemote ? "Push them first, or name a branch that has them with --base" : "Switch to a branch that has them",
      );
    case "conflicts":
      return refusal(
        `The agent's work conflicts with ${trunkName} in ${files}`,
        `To leave that to the agent, ${isRemote ? `pull ${trunkName} and ` : ""}run: ${resolve}`,
      );
    case "conflicts with branch":
      return refusal(
        `The agent's new work conflicts with other commits on ${branch}, in ${files}`,
        `To leave that to the agent, check that branch out and run: ${resolve}`,
      );
  }
}
