// What the user is told about collected work.
import { requireNoLeak } from "../../runs/redact.ts";
import { attemptRows, describeDoubts, describeSpending } from "../../runs/report/wording.ts";
import type { Outcome } from "../../runs/run.ts";
import { collect } from "../../sandbox/collect.ts";
import type { Sandbox, SandboxRepository } from "../../sandbox/state/sandbox.ts";
import { displayCommand, formatTable, nameList } from "../../support/text.ts";
import { branchName } from "../../workspace/branches.ts";
import { diffStat } from "../../workspace/patch.ts";
import { log, print } from "./log.ts";

export { requireNoLeak };

const MOST_FILES_SHOWN = 30;

/** Collects, names what did not reach the branch, and runs `use` while no other command can interfere. */
export async function withCollectedWork<T>(sandbox: Sandbox, use: () => Promise<T>): Promise<T> {
  using _held = await sandbox.lock();
  await collect(sandbox);
  for (const member of sandbox.members) warnOfExceptions(sandbox.id, member);
  requireNoLeak(sandbox);
  return await use();
}

/** Ends a run: the answer on stdout, and on stderr how it went and where the work is. */
export async function printOutcome({ report, sandbox, answer, failure }: Outcome): Promise<void> {
  if (answer) print(answer);
  if (!sandbox) return;
  const { status, attempts, error, check, tokens } = report;
  warnOfStop(status);
  if (check !== null || attempts.length > 1) log.info(`\n${formatTable(attemptRows(report))}`);
  if (tokens) log.info(`\nSpent ${describeSpending(report)}`);
  await printSummary(sandbox);
  const doubts = describeDoubts(report);
  if (doubts) log.warn(doubts);
  if (status === "passed") log.info(`\nThe check passed: ${check}`);
  if (!failure && (status === "check failed" || status === "over budget")) log.error(error);
}

export function warnOfStop(status: string): void {
  if (status !== "interrupted" && status !== "timed out") return;
  const what = status === "interrupted" ? "was interrupted" : status;
  log.warn(`The session ${what}; the agent is stopped and its work is kept`);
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

export function warnOfExceptions(id: string, { record: { work }, refusedPatchPath }: SandboxRepository): void {
  if (work.obstacle) log.warn(`${branchName(id)} ${work.obstacle}, so the latest work is on ${work.branch}`);
  if (work.refused.length > 0) {
    log.warn(`Refused changes to paths that are withheld, left out or in a submodule: ${nameList(work.refused)}`);
    log.info(`  They are saved in ${displayCommand([refusedPatchPath])}`);
  }
  const inside = [...work.leftInside, ...work.nestedRepositories.map((path) => `nested repository ${path}`)];
  if (inside.length > 0)
    log.warn(`Only in the container, not on the branch: ${nameList(inside)}. See: patchlab shell ${id}`);
}
