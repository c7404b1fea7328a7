// Which routes a session gets, from what its tool needs and what its user has permitted.

import type { ProxyRoute } from "../../proxy/files.ts";
import { endpointOf, formatHostRule } from "../../proxy/hosts.ts";
import { isPrivateAddress } from "../../proxy/private-addresses.ts";
import { hasWebProxy } from "../../support/web-proxy.ts";
import type { LoginServer, ModelServer, NetworkNeeds } from "../../tools/network.ts";
import type { NetworkRecord } from "../state/record.ts";
import { portsToOpen } from "./host-ports.ts";

export const WEB_ROUTE = "web";
/** For an open network behind the host's own web proxy. */
export const OPEN_WEB_ROUTE: ProxyRoute = {
  kind: "web",
  name: WEB_ROUTE,
  listenPort: 0,
  sandbox: "",
  ownHosts: [],
  isOpen: true,
};

export function planRoutes(
  sandbox: string,
  network: NetworkRecord,
  needs: NetworkNeeds,
  local: readonly ProxyRoute[] = [],
): ProxyRoute[] {
  const isLocked = network.mode === "locked";
  const openings = portsToOpen(needs.hostPorts, network);
  const preferredPort = (port?: number): number => (port !== undefined && network.hostPorts.includes(port) ? port : 0);
  const isOpened = ({ port }: LoginServer): boolean => port === undefined || openings.some((one) => one.port === port);
  const servers = needs.modelServers.filter(isOpened);
  const isGuarded = (server: ModelServer): boolean => isLocked && isLocal(server);
  const withLogins = [...servers, ...(needs.loginServers ?? []).filter(isOpened)].filter(
    ({ logins }) => logins?.length,
  );
  const mediated = [
    ...servers.filter((server) => needs.isMetered || server.keys.length > 0 || isGuarded(server)),
    ...withLogins,
  ];
  const modelRoutes = [...Map.groupBy(mediated, ({ origin }) => origin)].map(([origin, [first]]): ProxyRoute => {
    const server = servers.find((one) => one.origin === origin);
    return {
      kind: "model",
      name: origin,
      origin,
      port: first?.port,
      listenPort: preferredPort(first?.port),
      basePaths: server?.basePaths ?? [],
      onlyModelPaths: server !== undefined && isGuarded(server),
      keys: server?.keys ?? [],
      logins: withLogins.flatMap((one) => (one.origin === origin ? (one.logins ?? []) : [])),
      spendsNothing: server === undefined,
    };
  });

  // Beside a tunnel there is no direct way to the host.
  const isBehindProxy = hasWebProxy(process.env);
  const relaysAll = needs.usesProxy || isLocked || isBehindProxy || mediated.length + local.length > 0;
  const portRoutes = openings
    .filter(({ port }) => ![...mediated, ...local].some((other) => other.port === port))
    .filter(({ port }) => relaysAll || network.hostPorts.includes(port))
    .map(
      ({ host, port }): ProxyRoute => ({
        kind: "port",
        name: String(port),
        host,
        port,
        listenPort: preferredPort(port),
      }),
    );
  if (!isLocked) return [...local, ...portRoutes, ...modelRoutes, ...(isBehindProxy ? [OPEN_WEB_ROUTE] : [])];

  const direct = servers
    .map(({ origin }) => origin)
    .filter((origin) => !modelRoutes.some(({ name }) => name === origin));
  const ownHosts = [...direct, ...needs.ownUrls].map((url) => formatHostRule(endpointOf(new URL(url))));
  const webRoute: ProxyRoute = {
    kind: "web",
    name: WEB_ROUTE,
    listenPort: 0,
    sandbox,
    ownHosts: [...new Set(ownHosts)],
  };
  return [...local, ...portRoutes, ...modelRoutes, webRoute];
}

/** No hosted provider serves plain HTTP, so that too marks a server of the user's own. */
export function isLocal({ origin, port }: ModelServer): boolean {
  return port !== undefined || origin.startsWith("http:") || isPrivateAddress(endpointOf(new URL(origin)).host);
}
