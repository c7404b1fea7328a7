import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Fingerprint, findCredentials, REDACTED, redactCredentials } from "../../../../support/fingerprints.ts";
import { DATA_FOLDER, DATABASE, type SaveRequest, TURN_LOG } from "./protocol.ts";

const LOGIN_TABLES = ["credential", "account", "account_state", "control_account"];
/** The home itself stays out of the tar: in a pod it is root's, and tar would fail to set its mode. */
const SAVED_FOLDERS = [DATA_FOLDER, dirname(TURN_LOG)];

/** Writes a tar of the conversations to stdout, and returns the latest one's row. */
export function save({ sinceMs, fingerprints }: SaveRequest): unknown {
  const folder = mkdtempSync("/tmp/patchlab-state-");
  try {
    for (const inner of SAVED_FOLDERS) mkdirSync(join(folder, inner), { recursive: true });
    const latest = existsSync(DATABASE) ? copyDatabase(join(folder, DATABASE), sinceMs, fingerprints) : null;
    if (existsSync(TURN_LOG))
      writeFileSync(join(folder, TURN_LOG), redactCredentials(readFileSync(TURN_LOG, "utf8"), fingerprints));
    if (!Bun.spawnSync(["tar", "-cf", "-", ...SAVED_FOLDERS], { cwd: folder, stdout: "inherit" }).success)
      throw new Error("tar failed");
    return latest;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function copyDatabase(path: string, sinceMs: number, fingerprints: readonly Fingerprint[]): unknown {
  {
    // This takes in the write-ahead log, which alone has the conversation after a kill.
    using original = new Database(DATABASE);
    original.run("PRAGMA busy_timeout = 5000");
    original.run("VACUUM INTO ?", [path]);
  }
  using copy = new Database(path);
  copy.run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  const names = (sql: string): string[] =>
    copy
      .query<{ name: string }, []>(sql)
      .all()
      .map(({ name }) => name);
  const tables = names("SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL%'");
  for (const table of tables) {
    if (LOGIN_TABLES.includes(table)) copy.run(`DELETE FROM "${table}"`);
    for (const column of names(`PRAGMA table_info("${table}")`)) redactColumn(copy, table, column, fingerprints);
  }
  // Deleted text stays in free pages until the file is rebuilt.
  copy.run("VACUUM");

  const sessions = ["session_v2", "session"].find((table) => tables.includes(table));
  const latest = `SELECT * FROM ${sessions} WHERE parent_id IS NULL AND time_updated >= ? ORDER BY time_updated DESC`;
  return sessions ? copy.query(latest).get(sinceMs) : null;
}

/** An agent that prints its environment puts the keys into the conversation. */
function redactColumn(database: Database, table: string, column: string, fingerprints: readonly Fingerprint[]): void {
  for (const fingerprint of fingerprints) {
    const suspects = `SELECT "${column}" AS text FROM "${table}" WHERE typeof("${column}") = 'text' AND instr("${column}", ?)`;
    const rows = database
      .query<{ text: string }, [string]>(suspects)
      .all(Buffer.from(fingerprint.start, "hex").toString());
    const [credential] = rows.flatMap(({ text }) => findCredentials(Buffer.from(text), [fingerprint]));
    const replace = `UPDATE "${table}" SET "${column}" = replace("${column}", ?1, ?2) WHERE instr("${column}", ?1)`;
    if (credential) database.run(replace, [credential, REDACTED]);
  }
}
