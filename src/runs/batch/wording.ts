import { formatDuration, plural } from "../../support/text.ts";
import type { Spending } from "../budget.ts";
import type { Report } from "../report/report.ts";
import { describeChange, describeSpending, formatCost } from "../report/wording.ts";

/** With a header. */
export function batchRows(reports: readonly Report[]): string[][] {
  const rows = reports.map((report) => [
    report.name ?? "",
    resultOf(report),
    describeChange(report),
    report.cost === null ? "-" : formatCost(report.cost),
    report.durationMs > 0 ? formatDuration(report.durationMs) : "-",
  ]);
  return [["Task", "Result", "Change", "Cost", "Time"], ...rows];
}

export function describeBatch(reports: readonly Report[], spent: Spending): string {
  const counts = [...Map.groupBy(reports, resultOf)].map(([result, { length }]) => `${length} ${result}`);
  return `${plural(reports.length, "task")}: ${counts.join(", ")}${spent.tokens ? `. Spent ${describeSpending(spent)}` : ""}`;
}

function resultOf({ attempts, status }: Report): string {
  return attempts.length > 0 ? status : "not started";
}
