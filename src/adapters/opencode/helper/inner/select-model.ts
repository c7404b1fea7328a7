import { Database } from "bun:sqlite";
import { DATABASE, type SelectModelRequest } from "./protocol.ts";

/** OpenCode 1's TUI opens a conversation on the model of its last user message, whatever `--model` says. */
export function selectModel({ conversation, model }: SelectModelRequest): null {
  using database = new Database(DATABASE);
  database.run("PRAGMA busy_timeout = 5000");
  const latest =
    "SELECT id FROM message WHERE session_id = ? AND data ->> 'role' = 'user' ORDER BY time_created DESC LIMIT 1";
  const update = `UPDATE message SET data = json_set(data, '$.model', json(?)) WHERE id = (${latest})`;
  database.run(update, [JSON.stringify(model), conversation]);
  return null;
}
