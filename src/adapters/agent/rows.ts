// What the readers of the agents' JSON lines share.
import * as v from "valibot";
import type { Fact, RowReader } from "./agent.ts";

const TELLING_INPUTS = ["command", "file_path", "dir_path", "path", "pattern", "url", "query", "skill", "description"];

export const Count = v.fallback(v.pipe(v.number(), v.safeInteger(), v.minValue(0)), 0);
export const Inputs = v.fallback(v.record(v.string(), v.unknown()), {});
/** A text, or parts of which some are texts. */
export const Content = v.fallback(
  v.union([
    v.string(),
    v.pipe(
      v.array(v.object({ text: v.optional(v.string()) })),
      v.transform((parts) => parts.flatMap(({ text }) => text ?? []).join("\n")),
    ),
  ]),
  "",
);

/** Nothing for a line that is not JSON, such as one that is still being written. */
export function parseRow(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

export function rowReader<Row>(schema: v.GenericSchema<unknown, Row>, read: (row: Row) => Fact[]): RowReader {
  return (row) => {
    const parsed = v.safeParse(schema, row);
    return parsed.success ? read(parsed.output) : [];
  };
}

export function summaryOf(tool: string, input: Readonly<Record<string, unknown>>): string {
  const subject = TELLING_INPUTS.map((key) => input[key]).find((value) => typeof value === "string");
  return subject ? `${tool} ${subject}` : tool;
}

export function said(text: string): Fact[] {
  return text.trim() ? [{ kind: "text", text }] : [];
}

/** A cost that an agent gives may be made up, so none is passed on. */
export function used(tokens: number): Fact[] {
  return tokens > 0 ? [{ kind: "usage", tokens, cost: null }] : [];
}

/** It comes from the container, and becomes an argument. */
export function isConversationId(id: string): boolean {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id);
}

/** What an agent remembers of rows that wait for a later one, with the oldest forgotten first. */
export class Recent<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    if (this.size >= 256) this.delete(this.keys().next().value ?? "");
    return super.set(key, value);
  }
}
