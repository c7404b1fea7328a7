// Where the URLs of the user's configuration lead in a container.

import type { JsonObject } from "../../opencode/config-splice.ts";
import type { NetworkView } from "../../tools/network.ts";
import { objectAt, textAt } from "./json.ts";

const LOOPBACK_URL =
  /\b(https?|wss?):\/\/([^\s/@"]*@)?(localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\])(?::(\d{1,5}))?(?![\w.:{-])/gi;

export function findLoopbackUrls(text: string): { host: string; port: number }[] {
  return [...text.matchAll(LOOPBACK_URL)]
    .map(([, scheme = "", , host = "", port]) => ({
      host: host.replace("0.0.0.0", "127.0.0.1").replace(/[[\]]/g, "").toLowerCase(),
      port: portOf(scheme, port),
    }))
    .filter(({ port }) => port > 0 && port < 65536);
}

/** Of the URL itself, and not of one in its path or query. */
export function loopbackPortOf(url: string): number | undefined {
  return findLoopbackUrls(URL.parse(url)?.origin ?? "")[0]?.port;
}

export function routeLoopbackUrls(text: string, network: NetworkView): string {
  return text.replace(LOOPBACK_URL, (url, scheme: string, user: string | undefined, _host, port?: string) => {
    const address = network.addressOf(portOf(scheme, port));
    return address ? `${scheme}://${user ?? ""}${address}` : url;
  });
}

/** MCP servers on loopback refuse a `Host` other than their own, so a routed one is sent the name that it had. */
export function hostHeaderFor(server: JsonObject, network: NetworkView): string | undefined {
  const url = textAt(server, "url") ?? "";
  const hasOwn = Object.keys(objectAt(server, "headers")).some((name) => name.toLowerCase() === "host");
  const port = loopbackPortOf(url);
  return !hasOwn && port && network.addressOf(port) ? new URL(url).host : undefined;
}

export function standInUrl(url: string, network: NetworkView): string | undefined {
  const { origin, pathname, search } = new URL(url);
  const standIn = network.standIn(origin);
  return standIn && standIn + pathname.replace(/\/$/, "") + search;
}

function portOf(scheme: string, port: string | undefined): number {
  return port ? Number(port) : /^(https|wss)$/i.test(scheme) ? 443 : 80;
}
