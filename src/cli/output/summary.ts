// What the user is told at the end of a session.

import { attemptRows, describeDoubts, describeSpending } from "../../runs/report/wording.ts";
import type { RunOutcome } from "../../runs/run.ts";
import { warnOfWorkOffBranch } from "../../sandbox/review.ts";
import { workRange } from "../../sandbox/state/record.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { formatTable } from "../../support/text.ts";
import { diffStat } from "../../workspace/patch.ts";
import { startingPoint } from "../../workspace/snapshot.ts";
import { log, print } from "./log.ts";

const MOST_FILES_SHOWN = 30;

/** The answer on stdout, and on stderr how the run went and where the work is. */
export async function printRunOutcome({ report, sandbox, answer, failure }: RunOutcome): Promise<void> {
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
  for (const one of sandbox.repositories) {
    const { repository, record } = one;
    const [stat, { hasSnapshot }] = await Promise.all([
      diffStat(repository.git, ...workRange(record), MOST_FILES_SHOWN),
      startingPoint(repository.git, record.baseline),
    ]);
    log.info(`\nBranch ${record.work.branch} in ${record.root}\n${stat || " No changes"}`);
    if (hasSnapshot && stat)
      log.info("The branch starts with a commit of your uncommitted files. To push without them, apply it to another");
    warnOfWorkOffBranch(sandbox, one);
  }
  const steps = [
    ["Review", `patchlab diff ${id}`],
    ["Apply", `patchlab apply ${id}`],
    ["Resume", `patchlab resume ${id}`],
    ["Destroy", `patchlab destroy ${id}`],
  ];
  log.info(`\n${formatTable(steps)}`);
}
