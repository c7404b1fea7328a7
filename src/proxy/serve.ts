import type { Container } from "../engine/container.ts";
import type { Engines } from "../engine/engine.ts";
import { hasErrorCode } from "../support/errors.ts";
import { writePrivateJson } from "../support/json.ts";
import { lock } from "../support/lock.ts";
import type { ProxyPlan, ProxyState } from "./files.ts";
import { type Bridge, type ProxyRoute, proxyFiles } from "./files.ts";
import { type Endpoint, startRelay } from "./relay.ts";
import type { Service } from "./service.ts";

/**
 * The detached proxy process: serves until its container or its tunnel stops, or it is told to end.
 * `onReady` is called once its state file is written.
 */
export async function serveProxy(
  engines: Engines,
  folder: string,
  plan: ProxyPlan,
  onReady: () => void,
): Promise<void> {
  const { transport, routes, containerStartedAt, digest } = plan;
  const files = proxyFiles(folder);
  using _held = await lock(files.lock);
  using stack = new DisposableStack();
  const terminated = new Promise((resolve) => process.on("SIGTERM", resolve));
  const container = engines.open(plan.engine).container(plan.container);
  // HTTP/2 and the key swap are loaded only for a tunnel, which keeps the plain relay small.
  const { ports, ended, finish } =
    transport.way === "bridge"
      ? overBridge(stack, container, routes, transport)
      : await (await import("./serve-tunnel.ts")).overTunnel(stack, container, routes, transport.runtime, folder);

  await writePrivateJson(files.state, {
    formatVersion: 1,
    pid: process.pid,
    containerStartedAt,
    digest,
    way: transport.way,
    bindAddress: transport.way === "bridge" ? transport.bindAddress : undefined,
    listeners: routes.map(({ name, port }, index) => ({ name, port, listenPort: ports[index] ?? 0 })),
  } satisfies ProxyState);
  onReady();
  await Promise.race([ended, terminated]);
  stack.dispose();
  await finish?.();
}

function overBridge(
  stack: DisposableStack,
  container: Container,
  routes: readonly ProxyRoute[],
  bridge: Bridge,
): Service {
  const { bindAddress, admittedAddress } = bridge;
  const admits = (address: string): boolean => address === admittedAddress;
  const listen = (target: Endpoint, port: number): number => {
    try {
      return stack.adopt(startRelay({ host: bindAddress, port }, target, admits), (relay) => relay.stop(true)).port;
    } catch (error) {
      if (port === 0 || !hasErrorCode(error, "EADDRINUSE", "EACCES")) throw error;
      return listen(target, 0);
    }
  };
  return {
    ports: routes.filter((route) => route.kind === "port").map((route) => listen(route, route.listenPort)),
    ended: container.stopped(stack.adopt(new AbortController(), (watch) => watch.abort()).signal),
  };
}
