// A report as GitHub's Markdown. Whatever the agent wrote stays text.

import { stripControlCodes } from "../../support/text.ts";
import { batchRows, describeBatch } from "../batch/wording.ts";
import { total } from "../budget.ts";
import { describeWinner, rankingRows } from "../compare/ranking.ts";
import type { Report } from "./report.ts";
import { attemptRows, describeChange, describeDoubts, describeFailedSetup } from "./wording.ts";

/** GitHub drops a summary of over 1 MiB. */
const LONGEST_BLOCK = 10_000;

export function stepSummary(report: Report): string {
  const { status, branch, error, answer, attempts } = report;
  const doubts = describeDoubts(report);
  const failedSetup = describeFailedSetup(report);
  const check = attempts.at(-1)?.check;
  return paragraphs(
    `### patchlab: ${status}`,
    branch && `Branch ${inline(branch)}. Changes: ${describeChange(report)}.`,
    error && block(error),
    failedSetup && `> [!WARNING]\n> ${inline(failedSetup)}`,
    doubts && `> [!WARNING]\n> ${inline(doubts)}`,
    attempts.length > 0 && table(attemptRows(report)),
    check && !check.passed && `#### The check's output\n\n${block(check.output)}`,
    answer && `#### Answer\n\n${block(answer)}`,
  );
}

export function comparisonSummary(ranked: readonly Report[]): string {
  const notes = ranked.flatMap((report) =>
    [report.error, describeDoubts(report)].map((note) => note && inline(`${report.candidate ?? "patchlab"}: ${note}`)),
  );
  return paragraphs("### patchlab comparison", table(rankingRows(ranked)), inline(describeWinner(ranked)), ...notes);
}

export function batchSummary(reports: readonly Report[]): string {
  return paragraphs("### patchlab batch", inline(describeBatch(reports, total(reports))), table(batchRows(reports)));
}

export function paragraphs(...parts: readonly (string | false | null | undefined)[]): string {
  return `${parts.filter(Boolean).join("\n\n")}\n\n`;
}

function table([header = [], ...rows]: readonly (readonly string[])[]): string {
  const cells = [header, header.map(() => "---"), ...rows.map((row) => row.map(inline))];
  return cells.map((row) => `| ${row.join(" | ")} |`).join("\n");
}

export function inline(text: string): string {
  return stripControlCodes(text)
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>|&~$@#:!]/g, "\\$&");
}

export function block(text: string): string {
  const shown = stripControlCodes(text.length > LONGEST_BLOCK ? `${text.slice(0, LONGEST_BLOCK)}…` : text);
  const longestRun = Math.max(2, ...(shown.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longestRun + 1);
  return `${fence}text\n${shown.trimEnd()}\n${fence}`;
}
