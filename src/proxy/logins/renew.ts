// The host is the one owner of a login that renews itself. Renewing can void the old refresh token, so the proxies of
// all sandboxes take turns, and each looks first whether another has done it.

import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { contentHash } from "../../support/hash.ts";
import type { HostLogin } from "../../support/host-login.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Outbound } from "../outbound.ts";
import { LoginError } from "./error.ts";
import { refreshTokens } from "./issuer.ts";
import type { Tokens } from "./store.ts";
import { readTokens, requireWritable, writeTokens } from "./store.ts";

const EARLY_MS = 30_000;
/** The agent can draw a 401 from many servers, and must not set the pace of renewals. */
const BETWEEN_FORCED_MS = 60_000;

const underWay = new Set<Promise<unknown>>();
const lastForced = new Map<string, number>();

/** `rejected` is a token to which the server has just answered 401. */
export async function currentToken(login: HostLogin, outbound: Outbound, rejected?: string): Promise<string> {
  const seen = await readTokens(login);
  if (isAlive(seen) && seen.access !== rejected) return seen.access;
  const renewal = renew(login, seen, outbound);
  underWay.add(renewal);
  return renewal.finally(() => underWay.delete(renewal));
}

/** A proxy that ended in the middle of a renewal would take the only good refresh token with it. */
export async function finishRenewals(): Promise<void> {
  await Promise.allSettled(underWay);
}

async function renew(login: HostLogin, seen: Tokens, outbound: Outbound): Promise<string> {
  const isRenewed = ({ access, expiresAt }: Tokens): boolean => access !== seen.access || expiresAt !== seen.expiresAt;
  // One for the whole file, since its other logins are written with it.
  using _turn = await lock(join(stateFolder(), "logins", `${contentHash(await realpath(login.store.path))}.lock`));
  const stored = await readTokens(login);
  if (isRenewed(stored)) return stored.access;
  if (isAlive(stored)) {
    if (Date.now() - (lastForced.get(login.name) ?? 0) < BETWEEN_FORCED_MS) return stored.access;
    lastForced.set(login.name, Date.now());
  }
  if (!stored.refresh) throw new LoginError(login, "has expired");
  await requireWritable(login);
  try {
    const renewed = await refreshTokens(login, stored.refresh, outbound);
    await writeTokens(login, renewed);
    return renewed.access;
  } catch (error) {
    // The tool on the host takes no turn, and may have been faster.
    const latest = await readTokens(login);
    if (isRenewed(latest)) return latest.access;
    throw error;
  }
}

function isAlive({ access, expiresAt = Infinity }: Tokens): boolean {
  return access !== "" && expiresAt > Date.now() + EARLY_MS;
}
