// A login that only its tool can renew is with one sandbox at a time, because renewing it may void every other copy.

import { join } from "node:path";
import * as v from "valibot";
import { contentHash } from "../../support/hash.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { isLocked, lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { LockedSandbox } from "../state/sandbox.ts";
import { SandboxStore } from "../state/store.ts";

const Loan = v.object({ formatVersion: v.literal(1), sandbox: v.string() });

/** Returns the id of the sandbox that is at work with the login, or else makes it this one's. */
export async function borrowLogin(sandbox: Sandbox, login: string): Promise<string | undefined> {
  const { id } = sandbox;
  const path = join(stateFolder(), "logins", contentHash(login));
  using _turn = await lock(`${path}.lock`);
  const holder = (await readJson(Loan, `${path}.json`))?.sandbox;
  if (holder && holder !== id && isAtWork(holder)) return holder;
  // Any other only rehearses a session.
  if (sandbox instanceof LockedSandbox) await writePrivateJson(`${path}.json`, { formatVersion: 1, sandbox: id });
  return undefined;
}

/** It is being made ready, or has a session. */
function isAtWork(id: string): boolean {
  const store = new SandboxStore(id);
  return isLocked(store.path("state.lock")) || isLocked(store.path("session.lock"));
}
