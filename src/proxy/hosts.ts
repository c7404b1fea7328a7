// Which hosts a locked sandbox may reach. Pure: nothing here resolves a name.
import { BlockList, isIP } from "node:net";
import type { Endpoint } from "./relay.ts";

/** `host` may start with `*.`. Without a port, a rule covers 80 and 443. */
export interface HostRule {
  readonly host: string;
  readonly port?: number;
}

export const HOST_RULE_FORMS = "a host such as example.com, *.example.com, example.com:8443 or 10.0.0.5:5432";

const WEB_PORTS = [80, 443];
const RULE = /^(\*\.)?([^\s:/\\?#@*%[\]]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;
const NAME = /^(?=.{1,253}$)[\w-]+(\.[\w-]+)*$/;

const PRIVATE = new BlockList();
const PRIVATE_RANGES = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.168.0.0/16 198.18.0.0/15 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8`;
for (const [network = "", bits] of PRIVATE_RANGES.split(/\s+/).map((range) => range.split("/")))
  PRIVATE.addSubnet(network, Number(bits), familyOf(network));

/** Brings every spelling of a name or an address to one. Nothing for text that is no rule. */
export function parseHostRule(text: string): HostRule | undefined {
  const [, wildcard = "", written, digits] = RULE.exec(text) ?? [];
  const host = written && bareHost(URL.parse(`http://${written}`)?.hostname ?? "");
  const port = digits === undefined ? undefined : Number(digits);
  if (!host || port === 0 || (port ?? 0) > 65535) return undefined;
  const isValid = isIP(host) ? !wildcard : NAME.test(host);
  return isValid ? { host: wildcard + host, port } : undefined;
}

export function formatHostRule({ host, port }: HostRule): string {
  return (isIP(host) === 6 ? `[${host}]` : host) + (port === undefined ? "" : `:${port}`);
}

export function normalHostRule(text: string): string | undefined {
  const rule = parseHostRule(text);
  return rule && formatHostRule(rule);
}

/** The shortest rule that lets an endpoint through. */
export function ruleFor({ host, port }: Endpoint): string {
  return formatHostRule({ host, port: WEB_PORTS.includes(port) ? undefined : port });
}

/** The `host:port` of a CONNECT request. */
export function parseEndpoint(text: string): Endpoint | undefined {
  const { host, port } = parseHostRule(text) ?? {};
  return host && port && !host.startsWith("*") ? { host, port } : undefined;
}

export function endpointOf({ hostname, port, protocol }: URL): Endpoint {
  return { host: bareHost(hostname), port: Number(port) || (protocol === "http:" ? 80 : 443) };
}

export function isAllowed(rules: readonly string[], { host, port }: Endpoint): boolean {
  return rules
    .flatMap((text) => parseHostRule(text) ?? [])
    .filter((rule) => (rule.port === undefined ? WEB_PORTS.includes(port) : rule.port === port))
    .some((rule) => (rule.host.startsWith("*.") ? host.endsWith(rule.host.slice(1)) : rule.host === host));
}

/** Loopback, link-local, private and multicast addresses, also when IPv6 wraps them. */
export function isPrivateAddress(address: string): boolean {
  return isIP(address) !== 0 && PRIVATE.check(address, familyOf(address));
}

export function isLoopback(host: string): boolean {
  return ["localhost", "::1", "0.0.0.0"].includes(host) || (isIP(host) === 4 && host.startsWith("127."));
}

function bareHost(hostname: string): string {
  return hostname.replace(/^\[|[\].]$/g, "");
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
