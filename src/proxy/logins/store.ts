// Reads and writes a login where its tool keeps it.

import { Database } from "bun:sqlite";
import { access, constants, realpath } from "node:fs/promises";
import { dirname } from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../../support/files.ts";
import type { HostLogin } from "../../support/host-login.ts";
import { parseJson, readJson } from "../../support/json.ts";
import type { Parsed } from "../../support/schemas.ts";
import { LoginError } from "./error.ts";

export const Tokens = v.object({
  access: v.string(),
  refresh: v.optional(v.string()),
  idToken: v.optional(v.string()),
  /** In milliseconds since 1970. */
  expiresAt: v.optional(v.number()),
});
export type Tokens = Parsed<typeof Tokens>;

const Document = v.record(v.string(), v.unknown());
const Claims = v.pipe(v.string(), v.parseJson(), v.object({ exp: v.number() }));

export async function readTokens(login: HostLogin): Promise<Tokens> {
  const document = await readDocument(login.store);
  const [access, refresh] = [login.access, login.refresh].map((place) => valueAt(document, place));
  if (typeof access !== "string") throw new LoginError(login, "is no longer on this machine");
  const stated = login.expiry && Number(valueAt(document, login.expiry.place)) * login.expiry.unitMs;
  return { access, refresh: typeof refresh === "string" ? refresh : undefined, expiresAt: stated || expiryOf(access) };
}

/** All else that the store holds stays, as it is at this moment. */
export async function writeTokens(login: HostLogin, tokens: Tokens): Promise<void> {
  const { store, expiry } = login;
  const changes: [readonly string[] | undefined, unknown][] = [
    [login.access, tokens.access],
    [login.refresh, tokens.refresh],
    [login.idToken, tokens.idToken],
    [login.renewedAt, new Date().toISOString()],
    [expiry?.place, expiry && Math.floor((tokens.expiresAt ?? 0) / expiry.unitMs)],
  ];
  const document = await readDocument(store);
  for (const [place, value] of changes) {
    const parent = place && valueAt(document, place.slice(0, -1));
    if (parent && value !== undefined) Object.assign(parent, { [place.at(-1) ?? ""]: value });
  }
  if (store.kind === "json") return writeAtomically(store.path, `${JSON.stringify(document, null, 2)}\n`);
  using database = openDatabase(store.path);
  database.run(`UPDATE "${store.table}" SET "${store.column}" = ? WHERE id = ?`, [JSON.stringify(document), store.id]);
}

/** A renewal that could not be saved would sign the user out. */
export async function requireWritable(login: HostLogin): Promise<void> {
  const path = await realpath(login.store.path);
  await Promise.all([path, dirname(path)].map((one) => access(one, constants.W_OK))).catch(() => {
    throw new LoginError(login, `has expired, and cannot be renewed because ${path} cannot be written`);
  });
}

/** Of a token that is a JWT. */
export function expiryOf(token: string): number | undefined {
  const claims = v.safeParse(Claims, Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
  return claims.success ? claims.output.exp * 1000 : undefined;
}

async function readDocument(store: HostLogin["store"]): Promise<unknown> {
  if (store.kind === "json") return readJson(Document, store.path);
  using database = openDatabase(store.path);
  const query = `SELECT "${store.column}" AS json FROM "${store.table}" WHERE id = ?`;
  const row = database.query<{ json: string }, [string]>(query).get(store.id);
  return row && parseJson(Document, row.json, `A login in ${store.path}`);
}

function openDatabase(path: string): Database {
  const database = new Database(path, { readwrite: true });
  database.run("PRAGMA busy_timeout = 5000");
  return database;
}

function valueAt(document: unknown, place: readonly string[]): unknown {
  return place.reduce(
    (value, key) => (value && typeof value === "object" ? Reflect.get(value, key) : undefined),
    document,
  );
}
