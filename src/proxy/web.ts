// The web proxy of a locked sandbox: allowed hosts pass, unread, and all others are refused.
import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import { type Exchange, join, pass, refuse, streamReply } from "./exchange.ts";
import { endpointOf, formatHostRule, isAllowed, parseEndpoint, ruleFor } from "./hosts.ts";
import type { Outbound } from "./outbound.ts";
import { isPrivateAddress } from "./private-addresses.ts";
import type { Endpoint } from "./relay.ts";

export interface WebPolicy {
  readonly sandbox: string;
  /** From the user's own tool configuration, so they may be at private addresses. */
  readonly ownHosts: readonly string[];
  /** Asked for each request, so that a change holds at once. */
  allowedHosts(): Promise<readonly string[]>;
  /** `rule` is what would have let the request through. */
  noteRefusal(target: Endpoint, rule: string): Promise<void>;
}

type Verdict = { readonly addresses?: readonly string[] } | { readonly problem: string; readonly rule: string };

export async function serveWeb(exchange: Exchange, policy: WebPolicy, outbound: Outbound): Promise<void> {
  const { method, headers } = exchange;
  const url = method === "CONNECT" ? null : URL.parse(exchange.target);
  const target = parseEndpoint(url ? formatHostRule(endpointOf(url)) : exchange.target);
  if (!target || (method !== "CONNECT" && !/^https?:$/.test(url?.protocol ?? "")))
    return refuse(exchange, 400, "this is a web proxy, and the request names no host");

  const verdict = await judge(target, policy);
  if ("problem" in verdict) {
    await policy.noteRefusal(target, verdict.rule);
    const remedy = `The user can allow it with: patchlab allow ${policy.sandbox} ${verdict.rule}`;
    return refuse(exchange, 403, `${verdict.problem}. ${remedy}`);
  }
  if (!url) return join(exchange, await outbound.connect(target, verdict.addresses));
  streamReply(exchange, await pass(exchange, await outbound.request(url, method, headers, verdict.addresses)));
}

async function judge(target: Endpoint, policy: WebPolicy): Promise<Verdict> {
  if (isAllowed(policy.ownHosts, target)) return {};
  const rules = await policy.allowedHosts();
  // A refused name is never resolved, because a lookup carries data too.
  if (!isAllowed(rules, target))
    return { problem: `this sandbox may not reach ${formatHostRule(target)}`, rule: ruleFor(target) };

  // Behind a proxy, the host itself may resolve nothing. With no proxy, an empty list connects nowhere.
  const found = (await lookup(target.host, { all: true }).catch(() => [])).map(({ address }) => address);
  const addresses = found.filter((host) => !isInternal(host) || isAllowed(rules, { ...target, host }));
  const [first] = found;
  if (first === undefined || addresses.length > 0) return { addresses };
  return { problem: `${target.host} is at the private address ${first}`, rule: ruleFor({ ...target, host: first }) };
}

function isInternal(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  return isPrivateAddress(address) || own.some((entry) => entry.address === address);
}
