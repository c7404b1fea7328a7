// The credentials step: the last in making a container ready, and repeated for every session.
import { type ContainerState, HOST_NAME } from "../engine/container.ts";
import { ensureProxy, runningProxy } from "../proxy/control.ts";
import { proxyFiles } from "../proxy/files.ts";
import { fingerprintsOf } from "../support/fingerprints.ts";
import { log } from "../support/log.ts";
import type { Route, Setup } from "../tools/setup.ts";
import type { Launch, Tool } from "../tools/tool.ts";
import { approvePorts, portsToOpen, requireModelServer } from "./host-ports.ts";
import type { Sandbox } from "./sandbox.ts";
import { AGENT_MARK, deliver, Workplace } from "./workplace.ts";

export function prepareTool(sandbox: Sandbox, tool: Tool, launch: Launch): Promise<Setup> {
  return tool.prepare({
    launch,
    conversation: sandbox.record.conversation,
    stagingFolder: sandbox.archive.staging(tool.name),
    project: sandbox.project,
  });
}

/** Settles, before anything is started, which host ports the session gets and whether its model is up. */
export async function approveSetup({ record }: Sandbox, setup: Setup, launch: Launch): Promise<void> {
  record.network.approvedPorts = await approvePorts(setup.hostPorts, record.network);
  if (launch.mode !== "none") await requireModelServer(setup.hostPorts);
}

/** Whether the container has lost what `equipContainer` started for it. */
export async function needsEquipping({ archive }: Sandbox, state: ContainerState): Promise<boolean> {
  const hadProxy = await Bun.file(proxyFiles(archive.folder).state).exists();
  return hadProxy && (await runningProxy(archive.folder))?.containerStartedAt !== state.startedAt;
}

/** Opens the host ports, and brings in the tool's configuration, the credentials and the context files. */
export async function equipContainer(sandbox: Sandbox, setup: Setup, state: ContainerState): Promise<void> {
  const { record, container, archive } = sandbox;
  const known = [...record.fingerprints, ...fingerprintsOf(setup.credentials)];
  record.fingerprints = [...new Map(known.map((fingerprint) => [fingerprint.sha256, fingerprint])).values()];
  await sandbox.save();

  const route = await openPorts(sandbox, setup, state);
  const delivery = await setup.delivery(route);
  await delivery.files.addFromHost(archive.path("context"), "context");
  await deliver(container, delivery);
  await setup.activate(new Workplace(container, sandbox.workingFolder, AGENT_MARK), route);
}

async function openPorts({ record, container, archive }: Sandbox, setup: Setup, state: ContainerState): Promise<Route> {
  const openings = portsToOpen(setup.hostPorts, record.network);
  const relayed = openings.filter(({ port }) => setup.usesProxy || record.network.hostPorts.includes(port));
  const forwards = await ensureProxy(archive.folder, container, state, relayed);
  const route: Route = (port) => {
    const listenPort = forwards.find((forward) => forward.port === port)?.listenPort ?? port;
    return openings.some((opening) => opening.port === port) ? `${HOST_NAME}:${listenPort}` : undefined;
  };
  for (const port of record.network.hostPorts)
    log.info(`Port ${port} of this machine is ${route(port)} in the sandbox`);
  return route;
}
