// The table of `list`.

import { basename } from "node:path";
import { styleText } from "node:util";
import { describeSize, formatCost } from "../../runs/report/wording.ts";
import type { Overview, SandboxState } from "../../sandbox/overview.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { formatTable, stripControlCodes } from "../../support/text.ts";
import { usesColour } from "./log.ts";

export interface Listed extends Overview {
  readonly sandbox: Sandbox;
}

const STYLES: Partial<Record<SandboxState, Parameters<typeof styleText>[0]>> = {
  working: "cyan",
  waiting: ["yellow", "bold"],
  passed: "green",
  completed: "green",
  applied: "gray",
  new: "gray",
};

/** A column that would tell nothing is left out. On a terminal, each row keeps to one line. */
export function formatListing(listed: readonly Listed[], stream: NodeJS.WriteStream): string[] {
  const roots = ({ sandbox }: Listed): string =>
    sandbox.record.repositories.map(({ root }) => basename(root)).join(", ");
  const columns: [heading: string, cell: (one: Listed) => string, isShown?: boolean][] = [
    ["ID", ({ sandbox }) => sandbox.id],
    ["NAME", ({ name }) => name ?? "", listed.some(({ name }) => name)],
    [
      "STATE",
      ({ state }) => (usesColour(stream) ? styleText(STYLES[state] ?? "red", state, { validateStream: false }) : state),
    ],
    ["CHANGE", ({ change }) => (change.files > 0 ? describeSize(change) : "none")],
    ["COST", ({ cost }) => (cost === null ? "-" : formatCost(cost))],
    ["AGE", ({ sandbox }) => age(sandbox.record.createdAt)],
    ["REPOSITORY", (one) => oneLine(roots(one)), new Set(listed.map(roots)).size > 1],
    ["TASK", ({ task }) => oneLine(task ?? "")],
  ];
  const shown = columns.filter(([, , isShown = true]) => isShown);
  const rows = [shown.map(([heading]) => heading), ...listed.map((one) => shown.map(([, cell]) => cell(one)))];
  const lines = formatTable(rows).split("\n");
  return stream.isTTY ? lines.map((line) => Bun.sliceAnsi(line, 0, stream.columns - 1, "…")) : lines;
}

function oneLine(text: string): string {
  return stripControlCodes(text).replace(/\s/g, " ");
}

function age(time: string): string {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 60_000));
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}
