// A renewal has spent the stored refresh token. So new tokens that the store does not take are kept until it does.

import { readdir, realpath, rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { messageOf } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { unlessMissing } from "../../support/files.ts";
import { contentHash } from "../../support/hash.ts";
import { HostLogin } from "../../support/host-login.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { LoginError } from "./error.ts";
import { readTokens, Tokens, writeTokens } from "./store.ts";

const SUFFIX = ".unsaved.json";
/** `spent` is the refresh token that the store still holds. */
const Unsaved = v.object({ formatVersion: v.literal(1), login: HostLogin, spent: v.string(), tokens: Tokens });
type Unsaved = v.InferOutput<typeof Unsaved>;

/** By the path that could not be written either, as on a full disk. */
const inMemory = new Map<string, Unsaved>();

/** One lock for the whole store, since its other logins are written with it. */
export async function takeTurn({ store }: HostLogin): Promise<Disposable> {
  const path = (await unlessMissing(realpath(store.path))) ?? store.path;
  return lock(join(loginsFolder(), `${contentHash(path)}.lock`));
}

export async function latestTokens(login: HostLogin): Promise<Tokens> {
  return (await readUnsaved(pathFor(login)))?.tokens ?? readTokens(login);
}

/** Call it in your turn. */
export async function keepTokens(login: HostLogin, spent: string, tokens: Tokens): Promise<void> {
  const path = pathFor(login);
  const earlier = await readUnsaved(path);
  try {
    await writeTokens(login, tokens);
    await forget(path);
  } catch (error) {
    const unsaved: Unsaved = {
      formatVersion: 1,
      login,
      spent: earlier?.spent ?? spent,
      tokens: { ...tokens, refresh: tokens.refresh ?? spent },
    };
    inMemory.set(path, unsaved);
    await writePrivateJson(path, unsaved).catch(() => {
      throw new LoginError(
        login,
        `was renewed, but is lost when the sandbox stops unless it can be saved (${messageOf(error)})`,
      );
    });
    inMemory.delete(path);
  }
}

/** Fails while the store still does not take them. */
export async function saveAgain(login: HostLogin): Promise<void> {
  const path = pathFor(login);
  if (!(await readUnsaved(path))) return;
  using _turn = await takeTurn(login);
  const unsaved = await readUnsaved(path);
  if (!unsaved) return;
  // The user may have signed out, or in again.
  const stored = await readTokens(login).catch((error) => {
    if (!(error instanceof LoginError)) throw error;
  });
  if (stored?.refresh === unsaved.spent) await writeTokens(login, unsaved.tokens);
  await forget(path);
}

/** For a command, since a proxy has nobody to tell. */
export async function saveRenewedLogins(events: Events): Promise<void> {
  const names = (await unlessMissing(readdir(loginsFolder()))) ?? [];
  for (const path of names.filter((name) => name.endsWith(SUFFIX)).map((name) => join(loginsFolder(), name))) {
    const login = (await readUnsaved(path))?.login;
    if (!login) continue;
    await saveAgain(login).catch((error) =>
      events.warn(
        `Your login was renewed, but ${login.store.path} could not be written: ${messageOf(error)}`,
        `patchlab keeps the new tokens in ${path}, and tries again in each session. Or sign in again with: ${login.signIn}`,
      ),
    );
  }
}

async function readUnsaved(path: string): Promise<Unsaved | undefined> {
  return inMemory.get(path) ?? readJson(Unsaved, path);
}

function forget(path: string): Promise<void> {
  inMemory.delete(path);
  return rm(path, { force: true });
}

function pathFor({ store, refresh }: HostLogin): string {
  const row = store.kind === "sqlite" ? store.id : "";
  return join(loginsFolder(), contentHash([store.path, row, ...refresh]) + SUFFIX);
}

function loginsFolder(): string {
  return join(stateFolder(), "logins");
}
