import { randomInt } from "node:crypto";
import { rm } from "node:fs/promises";
import type { Container, ContainerState } from "../engine/container.ts";
import type { EngineAddress } from "../engine/engine.ts";
import { hasErrorCode, PatchlabError } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { readText } from "../support/files.ts";
import { readJson } from "../support/json.ts";
import { isLocked, lock } from "../support/lock.ts";
import { startDetached } from "../support/process.ts";
import { allEnded } from "../support/promises.ts";
import { findBridge } from "./bridge.ts";
import { type Listener, type ProxyPlan, type ProxyRoute, ProxyState, proxyFiles } from "./files.ts";
import { hostSettings } from "./host-settings.ts";
import { installRuntime } from "./tunnel/runtime.ts";

const DYNAMIC_PORTS = [49_152, 65_536] as const;

export interface ProxyRequest {
  readonly folder: string;
  readonly engine: EngineAddress;
  readonly container: Container;
  readonly state: ContainerState;
  /** Each gets its `listenPort` if that is free. */
  readonly routes: readonly ProxyRoute[];
  /** A Bun executable that the image has. */
  readonly runtime?: string;
  readonly isBridgeBlocked?: boolean;
  readonly events: Events;
  /** Runs while a tunnel starts. It is told the ports that the routes will get, unless one turns out to be taken. */
  meanwhile?(expected: RunningProxy): Promise<void>;
}

export interface RunningProxy {
  readonly listeners: readonly Listener[];
  /** The address of the bridge, unless a tunnel is used. A firewall may keep the container from it. */
  readonly bridgeAddress?: string;
}

/** Gives a container exactly these routes, starting or replacing its proxy when needed. */
export async function ensureProxy(request: ProxyRequest): Promise<RunningProxy> {
  const { folder, container, state, routes, isBridgeBlocked } = request;
  const earlier = await readJson(ProxyState, proxyFiles(folder).state);
  const digest = Bun.SHA256.hash(JSON.stringify([routes, hostSettings(process.env)]), "hex");
  const isSameRun = earlier?.containerStartedAt === state.startedAt;
  if (isSameRun && earlier.digest === digest && !isBridgeBlocked && isProxyRunning(folder))
    return { listeners: earlier.listeners, bridgeAddress: earlier.bindAddress };

  await stopProxy(folder);
  if (routes.length === 0) {
    await rm(proxyFiles(folder).state, { force: true });
    return { listeners: [] };
  }
  // Programs that are still running inside know the earlier ports.
  const earlierPort = (name: string): number => earlier?.listeners.find((one) => one.name === name)?.listenPort ?? 0;
  const wanted = routes.map((route) => ({ ...route, listenPort: route.listenPort || earlierPort(route.name) }));
  const plan = { engine: request.engine, container: container.name, containerStartedAt: state.startedAt, digest };
  const needsTunnel =
    isBridgeBlocked ||
    routes.some((route) => route.kind !== "port" || route.isOnLocalhost) ||
    (isSameRun && earlier.way === "tunnel");
  const bridge = needsTunnel ? undefined : findBridge(state);
  if (bridge) {
    const listeners = await launch(folder, { ...plan, transport: bridge, routes: wanted });
    // Sandboxes share the bridge's ports. In a tunnel each has its own, so an address is the same in all of them.
    const hasItsPorts = routes.every(({ listenPort }, index) => [0, listeners[index]?.listenPort].includes(listenPort));
    if (hasItsPorts) return { listeners, bridgeAddress: bridge.bindAddress };
    await stopProxy(folder);
  }
  return { listeners: await launchTunnel(request, { ...plan, routes: wanted }) };
}

async function launchTunnel(request: ProxyRequest, plan: Omit<ProxyPlan, "transport">): Promise<Listener[]> {
  const { folder, container, events } = request;
  const routes = plan.routes.map((route) => ({
    ...route,
    listenPort: route.listenPort || randomInt(...DYNAMIC_PORTS),
  }));
  const start = async (): Promise<Listener[]> => {
    const runtime = request.runtime ?? (await installRuntime(container, events));
    return launch(folder, { ...plan, routes, transport: { way: "tunnel", runtime } });
  };
  const expected = { listeners: routes.map(({ name, port, listenPort }) => ({ name, port, listenPort })) };
  try {
    const [listeners] = await allEnded([start(), container.pointHostNameAtLoopback(), request.meanwhile?.(expected)]);
    return listeners;
  } catch (error) {
    await stopProxy(folder);
    throw error;
  }
}

export async function runningProxy(folder: string): Promise<ProxyState | undefined> {
  return isProxyRunning(folder) ? readJson(ProxyState, proxyFiles(folder).state) : undefined;
}

export async function stopProxy(folder: string): Promise<void> {
  const proxy = await runningProxy(folder);
  if (!proxy) return;
  try {
    process.kill(proxy.pid, "SIGTERM");
  } catch (error) {
    if (!hasErrorCode(error, "ESRCH")) throw error;
  }
  using _ended = await lock(proxyFiles(folder).lock);
}

function isProxyRunning(folder: string): boolean {
  return isLocked(proxyFiles(folder).lock);
}

async function launch(folder: string, plan: ProxyPlan): Promise<Listener[]> {
  const files = proxyFiles(folder);
  const child = startDetached(["serve-proxy", folder], plan, { stdout: "pipe", stderr: Bun.file(files.log) });
  const reader = child.stdout.getReader();
  const { done: hasDied } = await reader.read();
  await reader.cancel();
  child.unref();
  const state = hasDied ? undefined : await readJson(ProxyState, files.state);
  if (state) return state.listeners;
  throw new PatchlabError(`The sandbox's proxy did not start\n${await readText(files.log)}`.trimEnd());
}
