// The host's own web proxy, as its variables name it.
import type { Environment } from "./process.ts";

export type Scheme = "http" | "https";

export const PROXY_VARIABLE = /^(https?|all|no)_proxy$/i;

export interface WebProxy {
  /** With its login, if it has one. A scheme that is absent goes directly. */
  readonly urls: Readonly<Partial<Record<Scheme, URL>>>;
  /** The hosts that are reached directly, as `NO_PROXY` lists them. */
  readonly exempt: string;
  /** The variables that name something other than an HTTP or HTTPS proxy, such as SOCKS. */
  readonly unusable: readonly string[];
}

export function readWebProxy(env: Environment): WebProxy {
  const spelled = (name: string): string | undefined => [name, name.toUpperCase()].find((one) => env[one]);
  const urls: Partial<Record<Scheme, URL>> = {};
  const unusable = new Set<string>();
  for (const scheme of ["http", "https"] as const) {
    const name = spelled(`${scheme}_proxy`) ?? spelled("all_proxy");
    if (!name) continue;
    const address = env[name] ?? "";
    const url = URL.parse(address.includes("://") ? address : `http://${address}`);
    if (url && /^https?:$/.test(url.protocol)) urls[scheme] = url;
    else unusable.add(name);
  }
  return { urls, exempt: env.no_proxy || env.NO_PROXY || "", unusable: [...unusable] };
}

export function hasWebProxy(env: Environment): boolean {
  return Object.keys(readWebProxy(env).urls).length > 0;
}

/** In both spellings, since each has programs that read only it. */
export function proxyVariables(urls: Partial<Record<Scheme, string>>, exempt: string): Record<string, string> {
  const values = Object.entries({ ...urls, no: exempt });
  return Object.fromEntries(
    values.flatMap(([scheme, value]) =>
      [`${scheme}_proxy`, `${scheme}_proxy`.toUpperCase()].map((name) => [name, value]),
    ),
  );
}
