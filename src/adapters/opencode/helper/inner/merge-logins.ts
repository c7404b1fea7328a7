import type { Entries } from "./protocol.ts";

/**
 * The logins that the sandbox should have. The host's win, unless the sandbox has renewed the same one since.
 * A login made inside stays; one that we staged earlier goes when the host no longer has it.
 */
export function mergeLogins(inside: Entries, host: Entries, stagedEarlier: readonly string[]): Entries {
  const own = Object.entries(inside).filter(([id]) => !stagedEarlier.includes(id));
  const current = Object.entries(host).map(([id, login]) => [id, isRenewalOf(inside[id], login) ? inside[id] : login]);
  return Object.fromEntries([...own, ...current]);
}

function isRenewalOf(candidate: unknown, login: unknown): boolean {
  const expiry = (entry: unknown): number => Number(find(entry, /^expires(At)?$/));
  const account = (entry: unknown): unknown => find(entry, /^accountId$/i);
  // It never expires, and is of no use once the proxy has stopped adding the login.
  if (String(find(candidate, /^access$/)).startsWith("patchlab-placeholder-")) return false;
  return expiry(candidate) > expiry(login) && account(candidate) === account(login);
}

/** The versions, and MCP logins, keep these fields at different depths. */
function find(value: unknown, key: RegExp): unknown {
  if (typeof value !== "object" || value === null) return undefined;
  return Object.entries(value)
    .map(([name, child]) => (key.test(name) ? child : find(child, key)))
    .find((found) => found !== undefined);
}
