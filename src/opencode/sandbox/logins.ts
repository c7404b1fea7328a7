// The host's logins, in the form that the sandbox's version of OpenCode takes.
import { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { parseJson, readJson } from "../../support/json.ts";
import type { Environment } from "../../support/process.ts";
import type { JsonObject } from "../config-text.ts";
import { openCodeFolders } from "../paths.ts";
import { isObject, textAt } from "./layers.ts";

export type Accounts = Readonly<Record<string, JsonObject>>;

export interface Logins {
  /** OpenCode 1: the content of `auth.json`. OpenCode 2: what `auth import` takes, by id. */
  readonly accounts: Accounts;
  /** The content of `mcp-auth.json`. */
  readonly mcp: Readonly<Record<string, JsonObject>>;
  readonly providers: readonly string[];
}

export const NO_LOGINS: Logins = { accounts: {}, mcp: {}, providers: [] };

const Entry = v.custom<JsonObject>(isObject);
export const Entries = v.record(v.string(), Entry);
const Row = v.object({
  id: v.string(),
  integration_id: v.nullable(v.string()),
  label: v.string(),
  active: v.nullable(v.number()),
  value: v.string(),
});

export async function readHostLogins(env: Environment, forVersion2: boolean): Promise<Logins> {
  const { data } = openCodeFolders(env);
  const mcp = (await readJson(Entries, join(data, "mcp-auth.json"))) ?? {};
  // Once OpenCode 2 has run, `auth.json` is only a leftover.
  const stored = forVersion2 ? readDatabase(databasePath(env)) : undefined;
  const authFile = stored ? {} : ((await readJson(Entries, join(data, "auth.json"))) ?? {});
  if (!forVersion2) return { accounts: authFile, mcp, providers: Object.keys(authFile) };

  const accounts = stored ?? Object.entries(authFile).map(([provider, login]) => toVersion2(provider, login));
  return {
    accounts: Object.fromEntries(accounts.map((account) => [account.id, account])),
    mcp,
    providers: accounts.flatMap((account) => textAt(account, "integrationID") ?? []),
  };
}

export function databasePath(env: Environment): string {
  return resolve(openCodeFolders(env).data, env.OPENCODE_DB || "opencode.db");
}

/** The provider that a login is for, and its secrets, in either version's form. */
export function describeLogin(id: string, account: JsonObject): { provider: string; login: JsonObject } {
  return { provider: textAt(account, "integrationID") ?? id, login: isObject(account.value) ? account.value : account };
}

/** Read directly, because `opencode auth export` takes seconds and migrates the user's database. */
export function readDatabase(path: string): JsonObject[] | undefined {
  if (!existsSync(path)) return undefined;
  using database = new Database(path, { readonly: true });
  database.run("PRAGMA busy_timeout = 5000");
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

function toVersion2(provider: string, login: JsonObject): JsonObject {
  const account = {
    id: `cred_${provider.replace(/\W/g, "_")}`,
    integrationID: provider,
    label: "default",
    active: true,
  };
  const { type, key = "", token, refresh = "", access = "", expires = 0, accountId, enterpriseUrl } = login;
  if (type !== "oauth") return { ...account, value: { type: "key", key: token ?? key } };
  const byDevice = ["github-copilot", "opencode", "xai"].includes(provider);
  const methodID = provider === "openai" ? "chatgpt-browser" : byDevice ? "device" : "oauth";
  const metadata = { ...(accountId ? { accountID: accountId } : {}), ...(enterpriseUrl ? { enterpriseUrl } : {}) };
  return { ...account, value: { type, methodID, refresh, access, expires, metadata } };
}
