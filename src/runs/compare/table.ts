// The table of `compare`.

import { formatTable } from "../../support/text.ts";
import type { Report } from "../report/report.ts";
import { rankingRows } from "./ranking.ts";

type Rows = readonly (readonly string[])[];

/** What is given up, in this order, until the table fits. */
const SAVINGS: readonly ((rows: Rows) => Rows)[] = [
  (rows) => without("Tokens", rows),
  (rows) => rows.map((row) => row.map((cell) => cell.replace(/^\d+ files? (?=\+\d+ -\d+$)/, ""))),
  (rows) => without("Time", rows),
  (rows) => without("Rank", rows),
];

export function formatRanking(ranked: readonly Report[], width: number): string {
  const fits = (rows: Rows): boolean =>
    formatTable(rows)
      .split("\n")
      .every((line) => Bun.stringWidth(line) <= width);
  return formatTable(SAVINGS.reduce<Rows>((rows, save) => (fits(rows) ? rows : save(rows)), rankingRows(ranked)));
}

function without(heading: string, rows: Rows): Rows {
  return rows.map((row) => row.filter((_, column) => rows[0]?.[column] !== heading));
}
