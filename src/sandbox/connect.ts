// Opens a session's doors, and tells the tool and the programs inside where they are.
import { posix } from "node:path";
import { type ContainerState, HOST_NAME } from "../engine/container.ts";
import { ensureProxy } from "../proxy/control.ts";
import { writeAllowedHosts } from "../proxy/host-lists.ts";
import { CA_VARIABLES, certificateBundle } from "../proxy/host-settings.ts";
import { log } from "../support/log.ts";
import { nameList } from "../support/text.ts";
import type { Delivery, Reach, Route, Setup } from "../tools/setup.ts";
import { planDoors, WEB_DOOR } from "./doors.ts";
import { portsToOpen } from "./host-ports.ts";
import type { Sandbox } from "./sandbox.ts";

export interface Connection {
  readonly route: Route;
  readonly reach: Reach;
  /** Adds what programs need to find the web proxy, where there is one. */
  addTo(delivery: Delivery): Delivery;
}

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
const CA_BUNDLE = ".patchlab/certificates.pem";

export async function connectSandbox(sandbox: Sandbox, setup: Setup, state: ContainerState): Promise<Connection> {
  const { id, record, container, archive } = sandbox;
  const { network } = record;
  const isLocked = network.mode === "locked";
  if (isLocked) await writeAllowedHosts(archive.folder, network.allowedHosts);
  const doors = planDoors(id, network, setup);
  const listeners = await ensureProxy({
    folder: archive.folder,
    container,
    state,
    doors,
    runtime: setup.bunExecutable,
  });
  const originOf = (name: string): string | undefined => {
    const listener = listeners.find((candidate) => candidate.name === name);
    return listener && `http://127.0.0.1:${listener.listenPort}`;
  };
  const openings = portsToOpen(setup.hostPorts, network);
  const route: Route = (port) => {
    const listenPort = listeners.find((listener) => listener.port === port)?.listenPort ?? port;
    return openings.some((opening) => opening.port === port) ? `${HOST_NAME}:${listenPort}` : undefined;
  };

  for (const port of network.hostPorts) log.info(`Port ${port} of this machine is ${route(port)} in the sandbox`);
  if (isLocked) {
    const own = doors.flatMap((door) => {
      if (door.kind === "web") return door.ownHosts;
      return door.kind === "model" ? new URL(door.origin).host : `localhost:${door.port}`;
    });
    const reachable = nameList([...new Set([...own, ...network.allowedHosts])], Number.POSITIVE_INFINITY);
    log.info(`The network is locked${reachable ? `, except for ${reachable}` : ""}`);
  }
  const webProxy = originOf(WEB_DOOR);
  return {
    route,
    reach: { isLocked, standIn: originOf },
    addTo: (delivery) => (webProxy ? withWebProxy(delivery, webProxy, record.home) : delivery),
  };
}

function withWebProxy(delivery: Delivery, url: string, home: string): Delivery {
  const bundle = certificateBundle(process.env);
  if (bundle) delivery.files.set(CA_BUNDLE, { content: bundle });
  const all = (names: readonly string[], value: string): Record<string, string> =>
    Object.fromEntries(names.map((name) => [name, value]));
  const environment = {
    ...delivery.environment,
    ...all(PROXY_VARIABLES, url),
    // What the engine exempts from its own proxy would find no network here.
    NO_PROXY: "",
    NODE_USE_ENV_PROXY: "1",
    ...(bundle ? all(CA_VARIABLES, posix.join(home, CA_BUNDLE)) : {}),
  };
  return { ...delivery, environment };
}
