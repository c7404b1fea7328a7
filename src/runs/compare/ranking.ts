import { formatDuration } from "../../support/text.ts";
import { lineCounts } from "../report/changes.ts";
import type { Report } from "../report/report.ts";
import { describeChange, formatCost, formatTokens } from "../report/wording.ts";

/** By check, then cost, then size of change. An unknown cost comes after every known one. */
export function byRank(a: Report, b: Report): number {
  const costOf = ({ cost }: Report): number => cost ?? Number.MAX_VALUE;
  return tierOf(a) - tierOf(b) || costOf(a) - costOf(b) || sizeOf(a) - sizeOf(b);
}

/** The first of the ranked reports, if it succeeded. */
function winnerOf([first]: readonly Report[]): Report | undefined {
  return first?.exitCode === 0 ? first : undefined;
}

export function describeWinner(ranked: readonly Report[]): string {
  const winner = winnerOf(ranked);
  if (!winner) return "No candidate succeeded";
  if (winner.changedFiles.length === 0) return `${winner.candidate} ranks first, and changed nothing`;
  const caveat = winner.check === null ? ", though nothing was checked" : "";
  return `${winner.candidate} ranks first${caveat}. To apply its work: patchlab apply ${winner.id}`;
}

/** With a header. */
export function rankingRows(ranked: readonly Report[]): string[][] {
  const rows = ranked.map((report, index) => [
    String(index + 1),
    report.candidate ?? "",
    report.status,
    formatCost(report.cost),
    describeChange(report),
    formatDuration(report.durationMs),
    formatTokens(report.tokens),
    report.id ?? "",
  ]);
  return [["Rank", "Candidate", "Result", "Cost", "Change", "Time", "Tokens", "Sandbox"], ...rows];
}

function tierOf({ exitCode, status, attempts, changedFiles }: Report): number {
  if (exitCode === 0) return 0;
  if (status === "over budget" && attempts.at(-1)?.check?.passed) return 1;
  if (status === "check failed") return 2;
  // One that crashed or never started is cheap and small only because it did nothing.
  return changedFiles.length > 0 ? 3 : 4;
}

/** Lines, with a binary, empty or only renamed file as one. */
function sizeOf({ changedFiles }: Report): number {
  return lineCounts(changedFiles).reduce(
    (sum, file) => sum + Math.max(1, (file.insertions ?? 0) + (file.deletions ?? 0)),
    0,
  );
}
