// What the user is told at the end of a session.

import { attemptRows, describeDoubts, describeFailedSetup, describeSpending } from "../../runs/report/wording.ts";
import type { RunOutcome } from "../../runs/run.ts";
import { warnOfConflicts, warnOfWorkOffBranch } from "../../sandbox/review.ts";
import { UncollectedError } from "../../sandbox/session/close.ts";
import { hasWork, workRange } from "../../sandbox/state/record.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { formatTable, nameList } from "../../support/text.ts";
import { DETACH_KEY } from "../../terminal/detach-key.ts";
import { toText } from "../../workspace/git/paths.ts";
import { diffTrees } from "../../workspace/git/trees.ts";
import { diffStat } from "../../workspace/patch.ts";
import { startingPoint } from "../../workspace/snapshot/snapshot.ts";
import { log, print } from "./log.ts";

const MOST_FILES_SHOWN = 30;

/** The answer on stdout, and on stderr how the run went and where the work is. */
export async function printRunOutcome({ report, sandbox, answer, failure }: RunOutcome): Promise<void> {
  if (answer) print(answer);
  if (!sandbox || failure instanceof UncollectedError) return;
  const { status, attempts, error, check, tokens } = report;
  warnOfStop(status);
  if (check !== null || attempts.length > 1) log.info(`\n${formatTable(attemptRows(report))}`);
  if (tokens) log.info(`\nSpent ${describeSpending(report)}`);
  await printSummary(sandbox);
  for (const warning of [describeFailedSetup(report), describeDoubts(report)]) if (warning) log.warn(warning);
  if (status === "passed") log.info(`\nThe check passed: ${check}`);
  if (!failure && (status === "check failed" || status === "over budget")) log.error(error);
  // Otherwise the agent has said why.
  if (!failure && status === "failed" && attempts.at(-1)?.error === null)
    log.error(check === null ? error : `${error}, so the check was not run`);
}

export function warnOfStop(status: string): void {
  if (status !== "interrupted" && status !== "timed out") return;
  const what = status === "interrupted" ? "was interrupted" : status;
  log.warn(`The session ${what}; the agent is stopped and its work is kept`);
}

export async function printSummary(sandbox: Sandbox): Promise<void> {
  const { label } = sandbox;
  for (const one of sandbox.repositories) {
    const { repository, record } = one;
    const [stat, { head, hasSnapshot }] = await Promise.all([
      diffStat(repository.git, ...workRange(record), MOST_FILES_SHOWN),
      startingPoint(repository.git, record.baseline),
    ]);
    log.info(`\nBranch ${record.work.branch} in ${record.root}\n${stat || " No changes"}`);
    if (hasSnapshot && stat) {
      const paths = (await diffTrees(repository.git, head, record.baseline.commit)).map(({ path }) => toText(path));
      log.info(`The branch starts with a snapshot of your uncommitted changes to ${nameList(paths)}`);
      log.info("A push of it would publish them. apply leaves them out, so push the branch that you apply to");
    }
    warnOfWorkOffBranch(sandbox, one);
  }
  warnOfConflicts(sandbox);
  const review = [
    ["Review", `patchlab diff ${label}`],
    ["Apply", `patchlab apply ${label}`],
  ];
  const steps = [
    ...(sandbox.record.repositories.some(hasWork) ? review : []),
    ["Resume", `patchlab resume ${label}`],
    ["Destroy", `patchlab destroy ${label}`],
  ];
  log.info(`\n${formatTable(steps)}`);
}

/** What can be done with a session that goes on without us. */
export function detachedSteps({ label, record }: Sandbox): string {
  const isTui = record.sessions.at(-1)?.task === undefined;
  return formatTable([
    isTui
      ? ["Attach", `patchlab attach ${label}`, `(${DETACH_KEY} leaves it again)`]
      : ["Follow", `patchlab attach ${label}`, ""],
    ["Watch", "patchlab list --watch"],
    ["Stop", `patchlab stop ${label}`],
  ]);
}
