import { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { firstWords, lastWords } from "../../../../support/cut.ts";
import type { Entries, TranscriptRequest } from "./protocol.ts";
import { DATABASE } from "./protocol.ts";

/** Enough for a log. A cut never splits a word, which might be a credential. */
const LONGEST_TEXT = 100_000;
const LONGEST_OUTPUT = 8000;
const MOST_PARTS = 5000;

interface Row {
  readonly role: string;
  readonly parent: string | null;
  readonly data: string;
}

const ROWS_OF_VERSION_1 = `
  SELECT message.data ->> 'role' AS role, parent_id AS parent, part.data AS data
  FROM part JOIN message ON message.id = message_id JOIN session ON session.id = part.session_id
  WHERE message.time_created >= ? ORDER BY message.time_created, part.id`;
const ROWS_OF_VERSION_2 = `
  SELECT type AS role, parent_id AS parent, data FROM session_message JOIN session_v2 ON session_v2.id = session_id
  WHERE session_message.time_created >= ? ORDER BY session_message.time_created, seq`;

/** Writes the finished parts of the conversations to stdout, in version 1's form, and returns the latest one's title. */
export async function transcript({ sinceMs }: TranscriptRequest): Promise<string | null> {
  if (!existsSync(DATABASE)) return null;
  using database = new Database(DATABASE, { readonly: true });
  database.run("PRAGMA busy_timeout = 2000");
  const isVersion2 = database.query("SELECT 1 FROM sqlite_master WHERE name = 'session_v2'").get() !== null;
  const rows = database.query<Row, [number]>(isVersion2 ? ROWS_OF_VERSION_2 : ROWS_OF_VERSION_1).iterate(sinceMs);
  const parts = Iterator.from(rows).flatMap((row) =>
    // Of a sub-agent, only what it spends.
    (isVersion2 ? partsOfMessage(row) : finishedPart(row)).filter(({ type }) => !row.parent || type === "step-finish"),
  );
  await Bun.write(Bun.stdout, JSON.stringify(parts.take(MOST_PARTS).toArray(), shortened));

  const latest = `SELECT title FROM ${isVersion2 ? "session_v2" : "session"}
    WHERE parent_id IS NULL AND time_updated >= ? ORDER BY time_updated DESC`;
  return database.query<{ title: string | null }, [number]>(latest).get(sinceMs)?.title?.slice(0, 1000) ?? null;
}

type Part = { readonly type: string } & Entries;

function finishedPart({ role, data }: Row): Part[] {
  const part = JSON.parse(data);
  if (role === "user") return part.type === "text" && !part.synthetic ? [{ type: "prompt", text: part.text }] : [];
  const isFinished = part.type === "step-finish" || (part.type === "text" ? part.time?.end : part.state?.time?.end);
  return isFinished ? [part] : [];
}

function partsOfMessage({ role, data }: Row): Part[] {
  const { text, time, content = [], tokens, cost } = JSON.parse(data);
  if (role === "user") return [{ type: "prompt", text }];
  if (role !== "assistant") return [];
  const parts: Part[] = [];
  for (const [index, part] of content.entries()) {
    if (part.type === "text" && (time?.completed || index < content.length - 1)) parts.push(part);
    if (part.type !== "tool" || !part.time?.completed) continue;
    const { content: results, ...state } = part.state;
    parts.push({ type: "tool", tool: part.name, state: { ...state, output: results?.[0]?.text } });
  }
  return time?.completed && tokens ? [...parts, { type: "step-finish", tokens, cost }] : parts;
}

function shortened(key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  return key === "output"
    ? lastWords(value, LONGEST_OUTPUT)
    : firstWords(value, key === "text" ? LONGEST_TEXT : LONGEST_OUTPUT);
}
