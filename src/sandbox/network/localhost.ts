// Ports that a project expects on the container's own loopback, in set-up and in every session.

import type { ProxyRoute } from "../../proxy/files.ts";
import { endpointOf } from "../../proxy/hosts.ts";
import type { ContainerPlan } from "../state/plan.ts";
import type { SandboxRecord } from "../state/record.ts";

/** A locked sandbox reaches a port of the host only when the user names it. */
export function localhostRoutes({ plan, network }: SandboxRecord): ProxyRoute[] {
  return [...(network.mode === "open" ? mirrorRoutes(plan) : []), ...serviceRoutes(plan)];
}

/** A service is also at the port that its compose file publishes. */
export function serviceRoutes({ services }: ContainerPlan): ProxyRoute[] {
  const moved = services.flatMap(({ ports }) => ports).filter(({ port, published = port }) => published !== port);
  return moved.map(({ port, published = port }) => ({
    kind: "alias",
    name: `alias-${published}`,
    listenPort: published,
    to: port,
  }));
}

/** A mirror on the host's loopback keeps its address, which lockfiles and caches hold. */
export function mirrorRoutes({ mirrors }: ContainerPlan): ProxyRoute[] {
  const endpoints = mirrors.origins.map((origin) => endpointOf(new URL(origin)));
  const local = endpoints.filter(({ host }) => /^(localhost|127\.0\.0\.1)$/.test(host));
  return [...new Map(local.map((endpoint) => [endpoint.port, endpoint])).values()].map(({ host, port }) => ({
    kind: "port",
    name: String(port),
    host,
    port,
    listenPort: port,
    isOnLocalhost: true,
  }));
}
