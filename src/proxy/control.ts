import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Container, ContainerState } from "../engine/container.ts";
import { pointHostNameAtLoopback } from "../engine/network.ts";
import { hasErrorCode, PatchlabError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { readJson } from "../support/json.ts";
import { lock, tryLock } from "../support/lock.ts";
import { log } from "../support/log.ts";
import { ownCommand, spawn } from "../support/process.ts";
import { chooseBinding, isBridgeUsable } from "./bridge.ts";
import {
  type Bridge,
  type Door,
  type Listener,
  type ProxyPlan,
  ProxyState,
  proxyFiles,
  type Transport,
} from "./files.ts";
import { hostSettings } from "./host-settings.ts";
import { installRuntime } from "./tunnel/runtime.ts";

export interface ProxyRequest {
  readonly folder: string;
  readonly container: Container;
  readonly state: ContainerState;
  /** `listenPort` is a wish. */
  readonly doors: readonly Door[];
  /** A Bun executable that the image has. */
  readonly runtime?: string;
}

/** Gives a container exactly these doors, starting or replacing its proxy when needed. */
export async function ensureProxy(request: ProxyRequest): Promise<Listener[]> {
  const { folder, container, state, doors } = request;
  const earlier = await readJson(ProxyState, proxyFiles(folder).state);
  const digest = Bun.SHA256.hash(JSON.stringify([doors, hostSettings(process.env)]), "hex");
  const isSameRun = earlier?.containerStartedAt === state.startedAt;
  if (isSameRun && earlier.digest === digest && isProxyRunning(folder)) return earlier.listeners;

  await stopProxy(folder);
  if (doors.length === 0) {
    await rm(proxyFiles(folder).state, { force: true });
    return [];
  }
  const start = (transport: Transport): Promise<Listener[]> =>
    launch(folder, {
      ...{ engine: container.engine.address, container: container.name, containerStartedAt: state.startedAt },
      ...{ digest, transport },
      doors: doors.map((door) => ({ ...door, listenPort: portToTry(door, transport, earlier) })),
    });
  const needsTunnel = doors.some(({ kind }) => kind !== "port") || (isSameRun && earlier.way === "tunnel");
  if (!needsTunnel) {
    const bridge: Bridge = { way: "bridge", ...chooseBinding(state) };
    const [listeners, isUsable] = await Promise.all([start(bridge), isBridgeUsable(container, bridge)]);
    if (isUsable) return listeners;
    log.debug("The container cannot reach this machine directly, so a tunnel is used");
    await stopProxy(folder);
  }
  const runtime = request.runtime ?? (await installRuntime(container));
  await pointHostNameAtLoopback(container);
  return start({ way: "tunnel", runtime });
}

/** Programs that are still running inside know the earlier port. */
function portToTry({ name, listenPort }: Door, transport: Transport, earlier: ProxyState | undefined): number {
  // On the host's loopback, the same number would be the target itself.
  const wish = transport.way === "bridge" && !transport.admittedAddress ? 0 : listenPort;
  return wish || (earlier?.listeners.find((listener) => listener.name === name)?.listenPort ?? 0);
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
  const path = proxyFiles(folder).lock;
  if (!existsSync(path)) return false;
  using free = tryLock(path);
  return free === undefined;
}

async function launch(folder: string, plan: ProxyPlan): Promise<Listener[]> {
  const files = proxyFiles(folder);
  const child = spawn([...ownCommand(), "serve-proxy", folder], {
    cwd: "/",
    detached: true,
    stdin: Buffer.from(JSON.stringify(plan)),
    stdout: "pipe",
    stderr: Bun.file(files.log),
  });
  const reader = child.stdout.getReader();
  const { done: hasDied } = await reader.read();
  await reader.cancel();
  child.unref();
  const state = hasDied ? undefined : await readJson(ProxyState, files.state);
  if (state) return state.listeners;
  throw new PatchlabError(`The sandbox's proxy did not start\n${await readText(files.log)}`.trimEnd());
}
