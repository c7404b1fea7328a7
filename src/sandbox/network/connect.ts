// Opens a session's routes, and tells the tool and the programs inside where they are.

import type { ContainerState } from "../../engine/container.ts";
import { HOST_NAME } from "../../engine/container.ts";
import { isReachableDuring } from "../../proxy/bridge.ts";
import type { ProxyRequest } from "../../proxy/control.ts";
import { ensureProxy, type RunningProxy } from "../../proxy/control.ts";
import { type Listener, type ProxyRoute, ProxyState, proxyFiles } from "../../proxy/files.ts";
import { writeAllowedHosts } from "../../proxy/host-lists.ts";
import type { Events } from "../../support/events.ts";
import { readJson } from "../../support/json.ts";
import type { Runner } from "../../support/runner.ts";
import { nameList } from "../../support/text.ts";
import { trace } from "../../support/trace.ts";
import { readWebProxy } from "../../support/web-proxy.ts";
import type { NetworkNeeds, NetworkView } from "../../tools/network.ts";
import { deliver } from "../provision/deliver.ts";
import { networkSettings, timeZone } from "../provision/host-settings.ts";
import type { PreparedSession } from "../session/prepare.ts";
import { serviceNames } from "../state/plan.ts";
import type { NetworkRecord } from "../state/record.ts";
import type { LockedSandbox } from "../state/sandbox.ts";
import { portsToOpen } from "./host-ports.ts";
import { localhostRoutes } from "./localhost.ts";
import { planRoutes, WEB_ROUTE } from "./routes.ts";

/** Starts the proxy and sends the session's delivery, which names the proxy's ports. */
export async function connectAndDeliver(
  sandbox: LockedSandbox,
  { tool, session }: Pick<PreparedSession, "tool" | "session">,
  state: ContainerState,
): Promise<NetworkView> {
  const { record, container, store, events } = sandbox;
  const { network } = record;
  if (network.mode === "locked") await writeAllowedHosts(store.folder, network.allowedHosts);
  const request = proxyRequest(sandbox, { tool, session }, state);
  let sentFor: readonly Listener[] | undefined;
  const send = async (runner: Runner, proxy: RunningProxy): Promise<void> => {
    sentFor = proxy.listeners;
    const delivery = await session.delivery(viewOf(proxy, network, session.needs));
    await delivery.files.addFromHost(store.path("context"), "context");
    const zone = "TZ" in record.plan.environment ? [] : [timeZone()];
    const web = networkSettings(record.home, {
      mode: network.mode,
      url: originOf(proxy, WEB_ROUTE),
      localNames: serviceNames(record.plan),
    });
    await deliver(runner, ...zone, delivery, web);
  };

  let proxy = await ensureProxy({ ...request, meanwhile: (expected) => send(container, expected) });
  if (proxy.bridgeAddress && !(await isReachableDuring(container, proxy.bridgeAddress, (via) => send(via, proxy)))) {
    trace("The container cannot reach this machine directly, so a tunnel is used");
    proxy = await ensureProxy({ ...request, isBridgeBlocked: true });
  }
  if (!Bun.deepEquals(sentFor, proxy.listeners)) await send(container, proxy);
  const view = viewOf(proxy, network, session.needs);
  announce(network, request.routes, view, events);
  return view;
}

/** Starts a dead proxy again as it was. Nothing is delivered, because a running agent has its files in use. */
export async function reconnect(
  sandbox: LockedSandbox,
  prepared: Pick<PreparedSession, "tool" | "session">,
  state: ContainerState,
): Promise<void> {
  const earlier = await readJson(ProxyState, proxyFiles(sandbox.store.folder).state);
  const request = proxyRequest(sandbox, prepared, state);
  const routes = request.routes.map((route) => ({
    ...route,
    listenPort: earlier?.listeners.find(({ name }) => name === route.name)?.listenPort ?? route.listenPort,
  }));
  const { listeners } = await ensureProxy({ ...request, routes, isBridgeBlocked: earlier?.way === "tunnel" });
  const isBack = ({ name, listenPort }: Listener): boolean =>
    listeners.some((one) => one.name === name && one.listenPort === listenPort);
  const lost = (earlier?.listeners ?? []).filter((listener) => !isBack(listener)).map(({ name }) => name);
  if (lost.length === 0) return;
  sandbox.events.warn(
    `The proxy is running again, but the agent has lost its way to: ${nameList(lost)}`,
    `Stop the session, and go on with: patchlab resume ${sandbox.label}`,
  );
}

function proxyRequest(
  { id, record, container, store, events }: LockedSandbox,
  { tool, session }: Pick<PreparedSession, "tool" | "session">,
  state: ContainerState,
): ProxyRequest {
  return {
    folder: store.folder,
    engine: record.engine,
    container,
    state,
    routes: planRoutes(id, record.network, session.needs, localhostRoutes(record)),
    runtime: tool.bunExecutable,
    events,
  };
}

function viewOf(proxy: RunningProxy, network: NetworkRecord, { hostPorts }: NetworkNeeds): NetworkView {
  const openings = portsToOpen(hostPorts, network);
  return {
    isLocked: network.mode === "locked",
    addressOf(port) {
      const listenPort = proxy.listeners.find((listener) => listener.port === port)?.listenPort ?? port;
      return openings.some((opening) => opening.port === port) ? `${HOST_NAME}:${listenPort}` : undefined;
    },
    standIn: (origin) => originOf(proxy, origin),
  };
}

function originOf({ listeners }: RunningProxy, routeName: string): string | undefined {
  const listener = listeners.find(({ name }) => name === routeName);
  return listener && `http://127.0.0.1:${listener.listenPort}`;
}

function announce(network: NetworkRecord, routes: readonly ProxyRoute[], view: NetworkView, events: Events): void {
  for (const port of network.hostPorts)
    events.info(`Port ${port} of this machine is ${view.addressOf(port)} in the sandbox`);
  const { unusable } = readWebProxy(process.env);
  if (unusable.length > 0)
    events.warn(`The sandbox cannot use ${nameList(unusable)}: only HTTP and HTTPS proxies work`);
  if (!view.isLocked) return;
  const own = routes.flatMap((route) => {
    if (route.kind === "alias") return [];
    if (route.kind === "web") return route.ownHosts.map((host) => host.replace(/:443$/, ""));
    return route.kind === "model" ? new URL(route.origin).host : `localhost:${route.port}`;
  });
  const reachable = nameList([...new Set([...own, ...network.allowedHosts])], Number.POSITIVE_INFINITY);
  events.info(`The network is locked${reachable ? `, except for ${reachable}` : ""}`);
}
