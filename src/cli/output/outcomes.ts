// What `compare` and `batch` say of their runs, beside the table.
import { writeFile } from "node:fs/promises";
import { readDiff } from "../../runs/compare/diffs.ts";
import type { PageEntry } from "../../runs/compare/page.ts";
import { renderPage } from "../../runs/compare/page.ts";
import type { Report } from "../../runs/report/report.ts";
import { describeDoubts } from "../../runs/report/wording.ts";
import type { RunOutcome } from "../../runs/run.ts";
import { redact } from "../../sandbox/redact.ts";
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

/** `task` is the one that all were given, if there is one. */
export async function writePage(
  path: string,
  task: string | undefined,
  outcomes: readonly RunOutcome[],
): Promise<void> {
  const entries: PageEntry[] = [];
  for (const { report, sandbox } of outcomes) entries.push({ report, diff: await readDiff(sandbox) });
  const redacted = outcomes.reduce((text, { sandbox }) => (sandbox ? redact(sandbox, text) : text), task ?? "");
  await writeFile(path, renderPage(redacted, entries));
}
