// What `compare` and `batch` say of their runs, beside the table.
import type { Report } from "../../runs/report/report.ts";
import { describeDoubts } from "../../runs/report/wording.ts";
import type { RunOutcome } from "../../runs/run.ts";
import { warnOfWorkOffBranch } from "../../sandbox/review.ts";
import { nameList } from "../../support/text.ts";
import { log } from "./log.ts";

/** The same problem is told once, with all that have it. */
export function warnOfEach(outcomes: readonly RunOutcome[], labelOf: (report: Report) => string | null): void {
  const notes = outcomes.flatMap(({ report }) => {
    const isExplained = report.status === "failed" || report.status === "timed out" || report.status === "over budget";
    return [isExplained && report.error, describeDoubts(report)].flatMap((note) => (note ? { note, report } : []));
  });
  for (const [note, same] of Map.groupBy(notes, ({ note }) => note))
    log.warn(
      `${nameList(
        same.map(({ report }) => labelOf(report) ?? ""),
        5,
      )}: ${note}`,
    );
  for (const { sandbox } of outcomes)
    if (sandbox) for (const repository of sandbox.repositories) warnOfWorkOffBranch(sandbox, repository);
  log.info("");
}
