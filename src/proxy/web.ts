// A sandbox's web proxy: allowed hosts pass, unread, and all others are refused.
import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import { type Exchange, join, pass, refuse, streamReply } from "./exchange.ts";
import { endpointOf, formatHostRule, isAllowed, parseEndpoint, ruleFor } from "./hosts.ts";
import type { Outbound } from "./outbound.ts";
import { isMachineLocal, isPrivateAddress } from "./private-addresses.ts";
import type { Endpoint } from "./relay.ts";

export interface WebPolicy {
  readonly sandbox: string;
  /** From the user's own tool configuration, so they may be at private addresses. */
  readonly ownHosts: readonly string[];
  /** Every host is allowed but those that only this machine itself can reach. */
  readonly isOpen?: boolean;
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

  const verdict = policy.isOpen ? await judgeOpenly(target) : await judge(target, policy);
  if ("problem" in verdict) {
    if (policy.isOpen) return refuse(exchange, 403, `${verdict.problem}. The user can open a port with --host-port`);
    await policy.noteRefusal(target, verdict.rule);
    const remedy = `The user can allow it with: patchlab allow ${policy.sandbox} ${verdict.rule}`;
    return refuse(exchange, 403, `${verdict.problem}. ${remedy}`);
  }
  if (!url) return join(exchange, await outbound.connect(target, verdict.addresses));
  const reply = await pass(exchange, await outbound.request(url, method, headers, verdict.addresses));
  streamReply(exchange, reply, reply);
}

async function judge(target: Endpoint, policy: WebPolicy): Promise<Verdict> {
  if (isAllowed(policy.ownHosts, target)) return {};
  const rules = await policy.allowedHosts();
  // A refused name is never resolved, because a lookup carries data too.
  if (!isAllowed(rules, target))
    return { problem: `this sandbox may not reach ${formatHostRule(target)}`, rule: ruleFor(target) };

  const found = await resolve(target.host);
  const addresses = found.filter((host) => !isInternal(host) || isAllowed(rules, { ...target, host }));
  const [first] = found;
  if (first === undefined || addresses.length > 0) return { addresses };
  return { problem: `${target.host} is at the private address ${first}`, rule: ruleFor({ ...target, host: first }) };
}

async function judgeOpenly(target: Endpoint): Promise<Verdict> {
  const addresses = await resolve(target.host);
  if (!addresses.some(isMachineLocal)) return { addresses };
  return { problem: `${target.host} is local to the user's machine`, rule: ruleFor(target) };
}

/** Behind a proxy, the host itself may resolve nothing. With no proxy, an empty list connects nowhere. */
async function resolve(host: string): Promise<string[]> {
  return (await lookup(host, { all: true }).catch(() => [])).map(({ address }) => address);
}

function isInternal(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  return isPrivateAddress(address) || own.some((entry) => entry.address === address);
}
