import { formatTable, stripControlCodes } from "../../support/text.ts";
import { screenWidth } from "./terminal.ts";

const NARROWEST_CELL = 8;

/** A table that leaves `margin` columns of the terminal free. Its longest cells are shortened until it does. */
export function fitTable(rows: readonly (readonly string[])[], margin: number): string {
  const room = screenWidth() - margin;
  for (let most = room; ; most--) {
    const table = formatTable(rows.map((row) => row.map((cell) => shortened(stripControlCodes(cell), most))));
    if (most <= NARROWEST_CELL || table.split("\n").every((line) => Bun.stringWidth(line) <= room)) return table;
  }
}

/** In the middle, as a model's name begins with its provider and ends with its version and effort. */
function shortened(cell: string, most: number): string {
  const width = Bun.stringWidth(cell);
  if (width <= most) return cell;
  const head = Math.floor(most / 3);
  return `${Bun.sliceAnsi(cell, 0, head)}…${Bun.sliceAnsi(cell, width - (most - head - 1))}`;
}
