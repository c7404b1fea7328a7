// The host is the one owner of a login that renews itself. Renewing can void the old refresh token, so the proxies of
// all sandboxes take turns, and each looks first whether another has done it.

import type { HostLogin } from "../../support/host-login.ts";
import type { Outbound } from "../outbound.ts";
import { LoginError } from "./error.ts";
import { refreshTokens } from "./issuer.ts";
import type { Tokens } from "./store.ts";
import { requireWritable } from "./store.ts";
import { keepTokens, latestTokens, saveAgain, takeTurn } from "./unsaved.ts";

const EARLY_MS = 30_000;
/** The agent can draw a 401 from many servers, and must not set the pace of renewals. */
const BETWEEN_FORCED_MS = 60_000;

const underWay = new Set<Promise<unknown>>();
const lastForced = new Map<string, number>();

/** `rejected` is a token to which the server has just answered 401. */
export async function currentToken(login: HostLogin, outbound: Outbound, rejected?: string): Promise<string> {
  // The end of the session tells the user if this keeps failing.
  await saveAgain(login).catch(() => {});
  const seen = await latestTokens(login);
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
  using _turn = await takeTurn(login);
  const stored = await latestTokens(login);
  if (isRenewed(stored)) return stored.access;
  if (isAlive(stored)) {
    if (Date.now() - (lastForced.get(login.name) ?? 0) < BETWEEN_FORCED_MS) return stored.access;
    lastForced.set(login.name, Date.now());
  }
  if (!stored.refresh) throw new LoginError(login, "has expired");
  await requireWritable(login);
  let renewed: Tokens;
  try {
    renewed = await refreshTokens(login, stored.refresh, outbound);
  } catch (error) {
    // The tool on the host takes no turn, and may have been faster.
    const latest = await latestTokens(login);
    if (isRenewed(latest)) return latest.access;
    throw error;
  }
  await keepTokens(login, stored.refresh, renewed);
  return renewed.access;
}

function isAlive({ access, expiresAt = Infinity }: Tokens): boolean {
  return access !== "" && expiresAt > Date.now() + EARLY_MS;
}
