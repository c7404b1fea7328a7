// The host's logins, in the form that the sandbox's version of OpenCode takes.

import { constants, Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as v from "valibot";
import type { JsonObject } from "../../../opencode/config-text.ts";
import { openCodeFolders } from "../../../opencode/paths.ts";
import type { HostLogin, SwappedLogin } from "../../../support/host-login.ts";
import { parseJson, readJson } from "../../../support/json.ts";
import type { Environment } from "../../../support/process.ts";
import { isObject, textAt } from "../../shared/json.ts";
import type { LoginStore } from "../helper/inner/protocol.ts";

export type Accounts = Readonly<Record<string, JsonObject>>;

export interface Logins {
  /** OpenCode 1: the content of `auth.json`. OpenCode 2: what `auth import` takes, by id. */
  readonly accounts: Accounts;
  /** The content of `mcp-auth.json`. */
  readonly mcp: Readonly<Record<string, JsonObject>>;
  readonly providers: readonly string[];
  /** Those that are in neither list any more, because the proxy adds them. */
  readonly held: readonly HeldLogin[];
  /** Where the host keeps them: its data folder, and the database if the accounts are from there. */
  readonly folder: string;
  readonly database?: string;
}

export interface HeldLogin {
  readonly id: string;
  /** A model provider, or else the name of an MCP server. */
  readonly provider: string;
  /** Where the login is served. */
  readonly url: string;
  readonly placeholder: string;
  readonly login: HostLogin;
  /** What the sandbox gets in its place. An MCP server has none: its placeholder is in a header. */
  readonly account?: JsonObject;
}

export const NO_LOGINS: Logins = { accounts: {}, mcp: {}, providers: [], held: [], folder: "" };

const Entry = v.custom<JsonObject>(isObject);
export const Entries = v.record(v.string(), Entry);
const Row = v.object({
  id: v.string(),
  integration_id: v.nullable(v.string()),
  label: v.string(),
  active: v.nullable(v.number()),
  value: v.string(),
});

export async function readHostLogins(env: Environment, store: LoginStore): Promise<Logins> {
  const folder = openCodeFolders(env).data;
  const read = async (name: string): Promise<Accounts> => (await readJson(Entries, join(folder, name))) ?? {};
  const mcp = await read("mcp-auth.json");
  if (store === "file") {
    const accounts = await read("auth.json");
    return { accounts, mcp, providers: Object.keys(accounts), held: [], folder };
  }

  // Once OpenCode 2 has run, `auth.json` is only a leftover.
  const stored = readDatabase(databasePath(env));
  const accounts =
    stored ?? Object.entries(await read("auth.json")).map(([provider, login]) => toDatabaseAccount(provider, login));
  return {
    accounts: Object.fromEntries(accounts.map((account) => [account.id, account])),
    mcp,
    providers: accounts.flatMap((account) => textAt(account, "integrationID") ?? []),
    held: [],
    folder,
    database: stored && databasePath(env),
  };
}

export function databasePath(env: Environment): string {
  return resolve(openCodeFolders(env).data, env.OPENCODE_DB || "opencode.db");
}

/** The provider that a login is for, and its secrets, in either version's form. */
export function describeLogin(id: string, account: JsonObject): { provider: string; login: JsonObject } {
  return { provider: textAt(account, "integrationID") ?? id, login: isObject(account.value) ? account.value : account };
}

/** For the requests at and below `url`. */
export function swappedAt(url: string, { placeholder, login }: HeldLogin): SwappedLogin {
  return { placeholder, login, basePath: new URL(url).pathname };
}

export function subscriptionsTo(provider: string, { held }: Logins): HeldLogin[] {
  return held.filter((one) => one.account && one.provider === provider);
}

/** The logins to a provider, the active one first. */
export function loginsTo(provider: string, { accounts }: Logins): JsonObject[] {
  return Object.entries(accounts)
    .sort(([, a], [, b]) => Number(b.active === true) - Number(a.active === true))
    .map(([id, account]) => describeLogin(id, account))
    .flatMap((described) => (described.provider === provider ? [described.login] : []));
}

/** Read directly, because `opencode auth export` takes seconds and migrates the user's database. */
export function readDatabase(path: string): JsonObject[] | undefined {
  if (!existsSync(path)) return undefined;
  using database = openForReading(path);
  if (!database.query("SELECT 1 FROM sqlite_master WHERE name = 'session_v2'").get()) return undefined;
  return v
    .parse(v.array(Row), database.query("SELECT * FROM credential").all())
    .filter((row) => row.integration_id !== null)
    .map(({ id, integration_id: integrationID, label, active, value }) => ({
      id,
      integrationID,
      label,
      active: active === 1,
      value: parseJson(Entry, value, `A login in ${path}`),
    }));
}

/**
 * Apple's SQLite cannot open a WAL database read-only without its `-shm` file, and others leave one behind.
 * With no `-wal` file nobody has it open, and the main file holds everything, so it needs neither.
 */
export function openForReading(path: string): Database {
  const isAtRest = !existsSync(`${path}-wal`);
  const uri = `${pathToFileURL(path).href}${isAtRest ? "?immutable=1" : ""}`;
  // A log without its index, as in a restored backup, has to be indexed again.
  const needsIndex = !isAtRest && !existsSync(`${path}-shm`);
  const access = needsIndex ? constants.SQLITE_OPEN_READWRITE : constants.SQLITE_OPEN_READONLY;
  const database = new Database(uri, access | constants.SQLITE_OPEN_URI);
  database.run("PRAGMA busy_timeout = 5000");
  return database;
}

function toDatabaseAccount(provider: string, login: JsonObject): JsonObject {
  const account = {
    id: `cred_${provider.replace(/\W/g, "_")}`,
    integrationID: provider,
    label: "default",
    active: true,
  };
  const { type, key = "", token, refresh = "", access = "", expires = 0, accountId, enterpriseUrl } = login;
  // Azure's holds the name of the resource.
  const keyMetadata: JsonObject = isObject(login.metadata) ? { metadata: login.metadata } : {};
  if (type !== "oauth") return { ...account, value: { type: "key", key: token ?? key, ...keyMetadata } };
  const byDevice = ["github-copilot", "opencode", "xai"].includes(provider);
  const methodID = provider === "openai" ? "chatgpt-browser" : byDevice ? "device" : "oauth";
  const metadata = { ...(accountId ? { accountID: accountId } : {}), ...(enterpriseUrl ? { enterpriseUrl } : {}) };
  return { ...account, value: { type, methodID, refresh, access, expires, metadata } };
}
