// Which hosts a locked sandbox may reach. Pure: nothing here resolves a name.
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

/** Brings every spelling of a name or an address to one. Nothing for text that is no rule. */
export function parseHostRule(text: string): HostRule | undefined {
  const [, wildcard = "", written, digits] = RULE.exec(text) ?? [];
  const host = written && bareHost(URL.parse(`http://${written}`)?.hostname ?? "");
  const port = digits === undefined ? undefined : Number(digits);
  if (!host || port === 0 || (port ?? 0) > 65535) return undefined;
  const isValid = ipVersion(host) ? !wildcard : NAME.test(host);
  return isValid ? { host: wildcard + host, port } : undefined;
}

export function formatHostRule({ host, port }: HostRule): string {
  return (ipVersion(host) === "ipv6" ? `[${host}]` : host) + (port === undefined ? "" : `:${port}`);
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

export function isLoopback(host: string): boolean {
  return ["localhost", "::1", "0.0.0.0"].includes(host) || (ipVersion(host) === "ipv4" && host.startsWith("127."));
}

function bareHost(hostname: string): string {
  return hostname.replace(/^\[|[\].]$/g, "");
}

/** For a host as a URL or a resolver spells it. Nothing for a name. */
export function ipVersion(host: string): "ipv4" | "ipv6" | undefined {
  if (host.includes(":")) return "ipv6";
  return /^\d+(\.\d+){3}$/.test(host) ? "ipv4" : undefined;
}
