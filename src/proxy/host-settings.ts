// How the host's own web proxy and certificate authorities bear on the sandbox's proxy.
import { CA_VARIABLES } from "../support/certificates.ts";
import { PatchlabError } from "../support/errors.ts";
import type { Environment } from "../support/process.ts";
import { PROXY_VARIABLE, readWebProxy, type Scheme } from "../support/web-proxy.ts";
import { isLoopback } from "./hosts.ts";
import type { Endpoint } from "./relay.ts";

/** The variables that a running proxy depends on. */
export function hostSettings(env: Environment): Environment {
  const isSetting = (name: string): boolean => PROXY_VARIABLE.test(name) || CA_VARIABLES.includes(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => isSetting(name)));
}

export function upstreamProxy(env: Environment, scheme: Scheme, { host, port }: Endpoint): URL | undefined {
  const { urls, exempt, unusable } = readWebProxy(env);
  const isExempt = exempt
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .some((entry) => entry === "*" || [`.${host}`, `.${host}:${port}`].some((name) => name.endsWith(`.${entry}`)));
  if (isExempt || isLoopback(host)) return undefined;
  if (urls[scheme] || unusable.length === 0) return urls[scheme];
  throw new PatchlabError("The host's proxy variables name something other than an HTTP or HTTPS proxy");
}
