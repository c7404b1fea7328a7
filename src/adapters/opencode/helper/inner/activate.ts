import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { mergeLogins } from "./merge-logins.ts";
import {
  type ActivateReply,
  type ActivateRequest,
  AUTH_FILE,
  DATA_FOLDER,
  DATABASE,
  type Entries,
  MCP_AUTH_FILE,
  type ReadLoginsRequest,
  STAGED_IDS,
  stagedIds,
} from "./protocol.ts";

const CONNECT_TIMEOUT_MS = 4000;

export async function activate(request: ActivateRequest): Promise<ActivateReply> {
  const [connectionFailure] = await Promise.all([tryConnecting(request.modelUrl), installLogins(request)]);
  const isMissing = (command: string): boolean => !Bun.which(command, { cwd: request.workingFolder });
  return { connectionFailure, missingCommands: request.commands.filter(isMissing) };
}

async function installLogins({ loginStore, accounts, mcp }: ActivateRequest): Promise<void> {
  mkdirSync(DATA_FOLDER, { recursive: true, mode: 0o700 });
  const earlier = Object.keys(await readEntries(STAGED_IDS));
  const mergeFile = async (path: string, host: Entries): Promise<void> =>
    writeEntries(path, mergeLogins(await readEntries(path), host, earlier));
  await mergeFile(MCP_AUTH_FILE, mcp);
  if (loginStore === "database") importAccounts(accounts, earlier);
  else await mergeFile(AUTH_FILE, accounts);
  writeEntries(STAGED_IDS, stagedIds(accounts, mcp));
}

/** OpenCode 2 keeps logins in its database, and its import skips the ids it already has. */
function importAccounts(host: Entries, stagedEarlier: readonly string[]): void {
  let fresh = Object.values(host);
  if (existsSync(DATABASE)) {
    using database = new Database(DATABASE);
    database.run("PRAGMA busy_timeout = 5000");
    const inside = storedAccounts(database);
    const wanted = mergeLogins(inside, host, stagedEarlier);
    const differs = (id: string): boolean => !Bun.deepEquals(inside[id], wanted[id]);
    for (const id of Object.keys(inside).filter(differs)) database.run("DELETE FROM credential WHERE id = ?", [id]);
    fresh = Object.keys(wanted).flatMap((id) => (differs(id) ? [wanted[id]] : []));
  }
  if (fresh.length === 0) return;
  const { success } = Bun.spawnSync([process.execPath, "auth", "import", "--standalone"], {
    stdin: Buffer.from(JSON.stringify(fresh)),
    env: { ...process.env, BUN_BE_BUN: undefined },
  });
  // Its complaint would quote the logins.
  if (!success) throw new Error("OpenCode refused to import the host's logins");
}

export async function readLogins({ loginStore }: ReadLoginsRequest): Promise<Entries> {
  if (loginStore === "file") return readEntries(AUTH_FILE);
  using database = new Database(DATABASE);
  database.run("PRAGMA busy_timeout = 5000");
  return storedAccounts(database);
}

function storedAccounts(database: Database): Entries {
  type Row = { id: string; integration_id: string; label: string; active: number; value: string };
  const rows = database.query<Row, []>("SELECT * FROM credential").all();
  return Object.fromEntries(
    rows.map(({ id, integration_id: integrationID, label, active, value }) => [
      id,
      { id, integrationID, label, active: active === 1, value: JSON.parse(value) },
    ]),
  );
}

async function tryConnecting(url: string | undefined): Promise<string | undefined> {
  if (!url) return undefined;
  const { hostname, port, protocol } = new URL(url);
  const goesByProxy = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].some((name) => process.env[name]);
  if (goesByProxy && !process.env.NO_PROXY?.split(",").includes(hostname)) return undefined;
  const target = { hostname: hostname.replace(/[[\]]/g, ""), port: Number(port) || (protocol === "https:" ? 443 : 80) };
  const attempt = Bun.connect({ ...target, socket: { data() {} } }).then(
    (socket) => void socket.end(),
    (error) => String(error.code ?? error.message),
  );
  return Promise.race([attempt, Bun.sleep(CONNECT_TIMEOUT_MS).then(() => "no answer")]);
}

/** The agent may have left anything here. */
function readEntries(path: string): Promise<Entries> {
  return Bun.file(path)
    .json()
    .then((value) => ({ ...value }))
    .catch(() => ({}));
}

function writeEntries(path: string, entries: Entries): void {
  if (existsSync(path) || Object.keys(entries).length > 0)
    writeFileSync(path, JSON.stringify(entries), { mode: 0o600 });
}
