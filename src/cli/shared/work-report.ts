// What the user is told about collected work.
import { collect } from "../../sandbox/collect.ts";
import type { Member, Sandbox } from "../../sandbox/sandbox.ts";
import { PatchlabError } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import { displayCommand, formatTable, nameList } from "../../support/text.ts";
import { branchName, quarantineRef } from "../../workspace/branches.ts";
import { diffStat } from "../../workspace/patch.ts";

const MOST_FILES_SHOWN = 30;

/** Collects, names what did not reach the branch, and runs `use` while no other command can interfere. */
export async function withCollectedWork<T>(sandbox: Sandbox, use: () => Promise<T>): Promise<T> {
  using _held = await sandbox.lock();
  await collect(sandbox);
  for (const member of sandbox.members) warnOfExceptions(sandbox.id, member);
  requireNoLeak(sandbox);
  return await use();
}

export async function printSummary(sandbox: Sandbox): Promise<void> {
  const { id } = sandbox;
  for (const member of sandbox.members) {
    const { baseline, work, root } = member.record;
    const stat = await diffStat(member.repository.git, baseline.commit, work.tip, MOST_FILES_SHOWN);
    log.info(`\nBranch ${work.branch} in ${root}\n${stat || " No changes"}`);
    warnOfExceptions(id, member);
  }
  const steps = [
    ["Review", `patchlab diff ${id}`],
    ["Apply", `patchlab apply ${id}`],
    ["Resume", `patchlab resume ${id}`],
    ["Destroy", `patchlab destroy ${id}`],
  ];
  log.info(`\n${formatTable(steps)}`);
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

function warnOfExceptions(id: string, { record: { work }, refusedPatchPath }: Member): void {
  if (work.obstacle) log.warn(`${branchName(id)} ${work.obstacle}, so the latest work is on ${work.branch}`);
  if (work.refused.length > 0) {
    log.warn(`Refused changes to paths that are withheld, left out or in a submodule: ${nameList(work.refused)}`);
    log.info(`  They are saved in ${displayCommand([refusedPatchPath])}`);
  }
  const inside = [...work.leftInside, ...work.nestedRepositories.map((path) => `nested repository ${path}`)];
  if (inside.length > 0)
    log.warn(`Only in the container, not on the branch: ${nameList(inside)}. See: patchlab shell ${id}`);
}
