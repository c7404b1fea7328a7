import { styleText } from "node:util";
import { SelectPrompt } from "@clack/core";
import { limitOptions, S_BAR, S_BAR_END, S_RADIO_ACTIVE, S_RADIO_INACTIVE, symbol } from "@clack/prompts";
import { fitTable } from "./table.ts";
import { ask, output } from "./terminal.ts";

/** The bar and the dot before a row, and the last column, in which a terminal may wrap. */
const MARGIN = 6;

export interface Menu<T> {
  readonly title: string;
  readonly rows: readonly { readonly value: T; readonly cells: readonly string[] }[];
  readonly initial?: T;
  /** Letters that answer as Enter does. */
  readonly keys?: readonly string[];
  readonly help: string;
}

export interface Choice<T> {
  readonly value: T;
  /** `undefined` for Enter. */
  readonly key: string | undefined;
}

/** A table with a cursor. Unlike clack's own select, it takes letter keys, and leaves no trace once answered. */
export async function chooseFrom<T>({
  title,
  rows,
  initial,
  keys = [],
  help,
}: Menu<T>): Promise<Choice<T> | undefined> {
  const labels = fitTable(
    rows.map(({ cells }) => cells),
    MARGIN,
  ).split("\n");
  const options = rows.map(({ value }, index) => ({ value, label: labels[index] ?? "" }));
  const bar = styleText("cyan", S_BAR);
  const style = ({ label }: { label: string }, isActive: boolean): string =>
    isActive ? `${styleText("green", S_RADIO_ACTIVE)} ${label}` : styleText("dim", `${S_RADIO_INACTIVE} ${label}`);

  const prompt = new SelectPrompt({
    options,
    initialValue: initial,
    output,
    render() {
      if (this.state === "submit" || this.state === "cancel") return "";
      const lines = limitOptions({ options, cursor: this.cursor, style, output, columnPadding: 3, rowPadding: 4 });
      const footer = `${styleText("cyan", S_BAR_END)}  ${styleText("dim", help)}`;
      return [`${symbol(this.state)}  ${title}`, ...lines.map((line) => `${bar}  ${line}`), footer].join("\n");
    },
  });
  let key: string | undefined;
  prompt.on("key", (typed) => {
    key = keys.find((candidate) => candidate === typed?.toLowerCase());
    if (key) prompt.state = "submit";
  });
  const value = await ask(prompt.prompt());
  return value === undefined ? undefined : { value, key };
}
