// The pages of a comparison and of a batch.

import { printable, redact } from "../../sandbox/redact.ts";
import { workRange } from "../../sandbox/state/record.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { batchRows, describeBatch } from "../batch/wording.ts";
import { total } from "../budget.ts";
import { describeWinner, rankingRows } from "../compare/ranking.ts";
import { describeDoubts, describeFailedSetup, pathPrefix } from "../report/wording.ts";
import { checkStanding } from "../review.ts";
import type { RunOutcome } from "../run.ts";
import type { Entry, Work } from "./entry.ts";
import type { Page } from "./page.ts";

/** `outcomes` are in rank order. */
export function comparisonPage(prompt: string, outcomes: readonly RunOutcome[]): Page {
  const ranked = outcomes.map(({ report }) => report);
  const table = rankingRows(ranked).map(([rank, name = "", ...rest], row) => [
    row ? `${rank}. ${name}` : name,
    ...rest,
  ]);
  return {
    title: "Comparison",
    task: outcomes.reduce((text, { sandbox }) => (sandbox ? redact(sandbox, text) : text), prompt),
    overview: { table, summary: describeWinner(ranked) },
    entries: outcomes.map((outcome) => entryOf(outcome, outcome.report.candidate ?? "", [])),
  };
}

export function batchPage(outcomes: readonly RunOutcome[]): Page {
  const reports = outcomes.map(({ report }) => report);
  return {
    title: "Batch",
    overview: { table: batchRows(reports), summary: describeBatch(reports, total(reports)) },
    entries: outcomes.map((outcome) => {
      const { sandbox, report } = outcome;
      const facts = [sandbox && firstTask(sandbox), report.candidate].flatMap((fact) => fact || []);
      return entryOf(outcome, report.name ?? "", facts);
    }),
  };
}

export function firstTask(sandbox: Sandbox): string | undefined {
  const task = sandbox.record.sessions.find((session) => session.task)?.task;
  return task && printable(sandbox, task);
}

function entryOf({ report, sandbox }: RunOutcome, title: string, facts: readonly string[]): Entry {
  const { status, exitCode, error, answer, check, attempts, changedFiles } = report;
  const notes = [
    status !== "check failed" && error,
    describeFailedSetup(report),
    describeDoubts(report),
    !sandbox && changedFiles.length > 0 && "Its sandbox is gone, so its changes cannot be shown",
  ];
  const output = attempts.at(-1)?.check?.output ?? "";
  return {
    title,
    status: { text: attempts.length > 0 ? status : "not started", isGood: exitCode === 0 },
    facts,
    notes: notes.flatMap((note) => note || []),
    answer,
    check: sandbox && check !== null ? { command: check, output, ...checkStanding(sandbox, report) } : undefined,
    work: sandbox && wholeWork(sandbox),
  };
}

function wholeWork({ id, repositories }: Sandbox): Work {
  return {
    selections: repositories.map((one) => ({
      of: one,
      range: workRange(one.record),
      pathspecs: [],
      prefix: pathPrefix(one.record.root, repositories.length),
    })),
    diffCommand: ["patchlab", "diff", id],
    applyCommand: ["patchlab", "apply", id],
    applyLabel: "To apply it:",
  };
}
