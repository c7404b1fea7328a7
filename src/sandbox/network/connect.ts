// Opens a session's doors, and tells the tool and the programs inside where they are.

import { log } from "../../cli/output/log.ts";
import { type ContainerState, HOST_NAME } from "../../engine/docker/container.ts";
import { isReachableDuring } from "../../proxy/bridge.ts";
import { ensureProxy, type RunningProxy } from "../../proxy/control.ts";
import type { ProxyRoute } from "../../proxy/files.ts";
import { writeAllowedHosts } from "../../proxy/host-lists.ts";
import type { Runner } from "../../support/runner.ts";
import { nameList } from "../../support/text.ts";
import { readWebProxy } from "../../support/web-proxy.ts";
import type { AddressOf, NetworkView, ToolSession } from "../../tools/session.ts";
import { networkSettings, timeZone } from "../provision/host-settings.ts";
import { deliver } from "../session/process-group.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { portsToOpen } from "./host-ports.ts";
import { planRoutes, WEB_ROUTE } from "./routes.ts";
import type { NetworkRecord } from "./schema.ts";

export interface Connection {
  readonly route: AddressOf;
  readonly reach: NetworkView;
}

/** Starts the proxy and delivers the tool's set-up, which names the proxy's ports. */
export async function connectAndDeliver(
  sandbox: Sandbox,
  setup: ToolSession,
  state: ContainerState,
): Promise<Connection> {
  const { id, record, container, store } = sandbox;
  const { network } = record;
  if (network.mode === "locked") await writeAllowedHosts(store.folder, network.allowedHosts);
  const doors = planRoutes(id, network, setup);
  const request = { folder: store.folder, container, state, routes: doors, runtime: setup.bunExecutable };
  let proxy = await ensureProxy(request);
  const send = async (runner: Runner): Promise<void> => {
    const { route, reach } = connectionOf(proxy, network, setup);
    const delivery = await setup.delivery(route, reach);
    await delivery.files.addFromHost(store.path("context"), "context");
    const zone = "TZ" in record.plan.environment ? [] : [timeZone()];
    const web = networkSettings(record.home, { mode: network.mode, url: originOf(proxy, WEB_ROUTE) });
    await deliver(runner, ...zone, delivery, web);
  };

  if (!proxy.bridgeAddress) await send(container);
  else if (!(await isReachableDuring(container, proxy.bridgeAddress, send))) {
    log.debug("The container cannot reach this machine directly, so a tunnel is used");
    const { listeners } = proxy;
    proxy = await ensureProxy({ ...request, isBridgeBlocked: true });
    if (!Bun.deepEquals(listeners, proxy.listeners)) await send(container);
  }
  const connection = connectionOf(proxy, network, setup);
  announce(network, doors, connection.route);
  return connection;
}

function connectionOf(proxy: RunningProxy, network: NetworkRecord, { hostPorts }: ToolSession): Connection {
  const openings = portsToOpen(hostPorts, network);
  return {
    route(port) {
      const listenPort = proxy.listeners.find((listener) => listener.port === port)?.listenPort ?? port;
      return openings.some((opening) => opening.port === port) ? `${HOST_NAME}:${listenPort}` : undefined;
    },
    reach: { isLocked: network.mode === "locked", standIn: (origin) => originOf(proxy, origin) },
  };
}

function originOf({ listeners }: RunningProxy, door: string): string | undefined {
  const listener = listeners.find(({ name }) => name === door);
  return listener && `http://127.0.0.1:${listener.listenPort}`;
}

function announce(
  { mode, hostPorts, allowedHosts }: NetworkRecord,
  doors: readonly ProxyRoute[],
  route: AddressOf,
): void {
  for (const port of hostPorts) log.info(`Port ${port} of this machine is ${route(port)} in the sandbox`);
  const { unusable } = readWebProxy(process.env);
  if (unusable.length > 0) log.warn(`The sandbox cannot use ${nameList(unusable)}: only HTTP and HTTPS proxies work`);
  if (mode !== "locked") return;
  const own = doors.flatMap((door) => {
    if (door.kind === "web") return door.ownHosts.map((host) => host.replace(/:443$/, ""));
    return door.kind === "model" ? new URL(door.origin).host : `localhost:${door.port}`;
  });
  const reachable = nameList([...new Set([...own, ...allowedHosts])], Number.POSITIVE_INFINITY);
  log.info(`The network is locked${reachable ? `, except for ${reachable}` : ""}`);
}
