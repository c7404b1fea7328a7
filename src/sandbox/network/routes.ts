// Which doors a session gets, from what its tool needs and what its user has permitted.
import type { Door } from "../../proxy/files.ts";
import { endpointOf, formatHostRule } from "../../proxy/hosts.ts";
import { isPrivateAddress } from "../../proxy/private-addresses.ts";
import { hasWebProxy } from "../../support/web-proxy.ts";
import type { ModelServer, Setup } from "../../tools/session.ts";
import { portsToOpen } from "./host-ports.ts";
import type { NetworkRecord } from "./schema.ts";

export const WEB_DOOR = "web";
/** For an open network behind the host's own web proxy. */
export const OPEN_WEB_DOOR: Door = {
  kind: "web",
  name: WEB_DOOR,
  listenPort: 0,
  sandbox: "",
  ownHosts: [],
  isOpen: true,
};

type Needs = Pick<Setup, "hostPorts" | "usesProxy" | "modelServers" | "ownUrls">;

export function planDoors(sandbox: string, network: NetworkRecord, needs: Needs): Door[] {
  const isLocked = network.mode === "locked";
  const openings = portsToOpen(needs.hostPorts, network);
  const wishFor = (port?: number): number => (port !== undefined && network.hostPorts.includes(port) ? port : 0);
  const servers = (needs.modelServers ?? []).filter(
    ({ port }) => port === undefined || openings.some((opening) => opening.port === port),
  );
  const isGuarded = (server: ModelServer): boolean => isLocked && isLocal(server);
  const mediated = servers.filter((server) => server.keys.length > 0 || isGuarded(server));
  const modelDoors = mediated.map(
    (server): Door => ({
      ...server,
      kind: "model",
      name: server.origin,
      listenPort: wishFor(server.port),
      onlyModelRoutes: isGuarded(server),
    }),
  );

  // Beside a tunnel there is no direct way to the host.
  const isBehindProxy = hasWebProxy(process.env);
  const relaysAll = needs.usesProxy || isLocked || isBehindProxy || mediated.length > 0;
  const portDoors = openings
    .filter(({ port }) => !mediated.some((server) => server.port === port))
    .filter(({ port }) => relaysAll || network.hostPorts.includes(port))
    .map(({ host, port }): Door => ({ kind: "port", name: String(port), host, port, listenPort: wishFor(port) }));
  if (!isLocked) return [...portDoors, ...modelDoors, ...(isBehindProxy ? [OPEN_WEB_DOOR] : [])];

  const direct = servers.filter((server) => !mediated.includes(server)).map(({ origin }) => origin);
  const ownHosts = [...direct, ...(needs.ownUrls ?? [])].map((url) => formatHostRule(endpointOf(new URL(url))));
  const webDoor: Door = { kind: "web", name: WEB_DOOR, listenPort: 0, sandbox, ownHosts: [...new Set(ownHosts)] };
  return [...portDoors, ...modelDoors, webDoor];
}

/** No hosted provider serves plain HTTP, so that too marks a server of the user's own. */
function isLocal({ origin, port }: ModelServer): boolean {
  return port !== undefined || origin.startsWith("http:") || isPrivateAddress(endpointOf(new URL(origin)).host);
}
