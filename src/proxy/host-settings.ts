// The host's own web proxy and certificate authorities.
import { existsSync, readFileSync } from "node:fs";
import { PatchlabError } from "../support/errors.ts";
import type { Environment } from "../support/process.ts";
import { isLoopback } from "./hosts.ts";
import type { Endpoint } from "./relay.ts";

export const CA_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
];

/** The variables that this file reads. */
export function hostSettings(env: Environment): Environment {
  const isSetting = (name: string): boolean => /^(https?|all|no)_proxy$/i.test(name) || CA_VARIABLES.includes(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => isSetting(name)));
}

export function upstreamProxy(env: Environment, scheme: "http" | "https", { host, port }: Endpoint): URL | undefined {
  const variable = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const address = variable(`${scheme}_proxy`) || variable("all_proxy");
  const isExempt = (variable("no_proxy") ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .some((entry) => entry === "*" || [`.${host}`, `.${host}:${port}`].some((name) => name.endsWith(`.${entry}`)));
  if (!address || isExempt || isLoopback(host)) return undefined;
  const url = URL.parse(address.includes("://") ? address : `http://${address}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new PatchlabError("The host's proxy variables name something other than an HTTP or HTTPS proxy");
}

/** The usual authorities and the host's own, as PEM. Nothing when the host names none. */
export function certificateBundle(env: Environment): string | undefined {
  const own = CA_VARIABLES.flatMap((name) => env[name] || [])
    .filter((path) => existsSync(path))
    // Such a file may hold a private key too.
    .flatMap((path) => readFileSync(path, "utf8").match(/-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+/g) ?? []);
  if (own.length === 0) return undefined;
  return `${[...new Set([...own, ...process.getBuiltinModule("node:tls").rootCertificates])].join("\n")}\n`;
}
