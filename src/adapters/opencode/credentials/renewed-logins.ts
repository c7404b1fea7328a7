// Renewing an OAuth login can void the token that it replaces, so a renewal in the sandbox must reach the host.

import { Database } from "bun:sqlite";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import type { JsonObject } from "../../../opencode/config-text.ts";
import { openCodeFolders } from "../../../opencode/paths.ts";
import { readJson, writePrivateJson } from "../../../support/json.ts";
import type { Environment } from "../../../support/process.ts";
import type { Runner } from "../../../support/runner.ts";
import { textAt } from "../../shared/json.ts";
import { readLoginsInside } from "../helper/host.ts";
import type { OpenCodeContext } from "../session-config.ts";
import { type Accounts, databasePath, describeLogin, Entries, readDatabase, readHostLogins } from "./logins.ts";

const Token = v.pipe(v.string(), v.regex(/^[!-~]{1,16384}$/));
const Tokens = v.object({ access: Token, refresh: Token, expires: v.pipe(v.number(), v.safeInteger()) });
const Claims = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ iss: v.optional(v.string()), sub: v.optional(v.string()) }),
);

type Tokens = v.InferOutput<typeof Tokens>;

/** Keeps the renewable logins as the sandbox got them, to tell later which side has changed. */
export async function stageLogins(folder: string, accounts: Accounts): Promise<void> {
  const renewable = Object.entries(accounts).filter(
    ([id, account]) => describeLogin(id, account).login.type === "oauth",
  );
  if (renewable.length === 0) return rm(stagedPath(folder), { force: true });
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writePrivateJson(stagedPath(folder), Object.fromEntries(renewable));
}

export async function returnLogins(
  container: Runner,
  folder: string,
  { dialect: { loginStore }, events }: Pick<OpenCodeContext, "dialect" | "events">,
  env: Environment = process.env,
): Promise<void> {
  const staged = (await readJson(Entries, stagedPath(folder))) ?? {};
  const renewable = Object.entries(staged).map(([id, account]) => ({ id, ...describeLogin(id, account) }));
  if (renewable.length === 0) return;

  const inside = await readLoginsInside(container, { task: "read logins", loginStore });
  for (const { id, provider, login } of renewable) {
    const candidate = describeLogin(id, inside[id] ?? {}).login;
    const tokens = v.safeParse(Tokens, candidate);
    if (!tokens.success || tokens.output.expires <= Number(login.expires)) continue;
    const { accounts } = await readHostLogins(env, loginStore);
    const isUnchanged = Bun.deepEquals(describeLogin(id, accounts[id] ?? {}).login, login);
    if (!isUnchanged || !isSameAccount(login, candidate)) {
      const reason = isUnchanged ? "it is for another account" : "this machine's has changed meanwhile";
      events.warn(`The sandbox's newer ${provider} login is not carried back, because ${reason}`);
      // Or else each collection would say it again.
      delete staged[id];
      await stageLogins(folder, staged);
      continue;
    }
    if (loginStore === "database" && readDatabase(databasePath(env)))
      updateDatabase(databasePath(env), id, { ...login, ...tokens.output });
    else await updateAuthFile(join(openCodeFolders(env).data, "auth.json"), provider, tokens.output);
    staged[id] = (await readHostLogins(env, loginStore)).accounts[id] ?? {};
    await stageLogins(folder, staged);
    events.info(`The sandbox renewed your ${provider} login, and this machine now has the new token`);
  }
}

/** By the login's own account id and, where the access token is a JWT, by its issuer and subject. */
function isSameAccount(login: JsonObject, candidate: JsonObject): boolean {
  const identity = (one: JsonObject): unknown => {
    const payload = Buffer.from(textAt(one, "access")?.split(".")[1] ?? "", "base64url").toString();
    const claims = v.safeParse(Claims, payload);
    return [textAt(one, "accountId") ?? textAt(one, "metadata", "accountID"), claims.success && claims.output];
  };
  return Bun.deepEquals(identity(login), identity(candidate));
}

function updateDatabase(path: string, id: string, login: JsonObject): void {
  using database = new Database(path, { readwrite: true });
  database.run("PRAGMA busy_timeout = 5000");
  database.run("UPDATE credential SET value = ? WHERE id = ?", [JSON.stringify(login), id]);
}

async function updateAuthFile(path: string, provider: string, tokens: Tokens): Promise<void> {
  const logins = (await readJson(Entries, path)) ?? {};
  await writePrivateJson(path, { ...logins, [provider]: { ...logins[provider], ...tokens } });
}

function stagedPath(folder: string): string {
  return join(folder, "auth.json");
}
