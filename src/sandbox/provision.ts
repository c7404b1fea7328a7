// The steps that make a container ready, in order: container, workspace, credentials.
// Nothing secret enters before the last.
import { existsSync } from "node:fs";
import { type ContainerState, HOST_NAME } from "../engine/container.ts";
import { ensureImage } from "../engine/images.ts";
import { ensureProxy } from "../proxy/control.ts";
import { PatchlabError } from "../support/errors.ts";
import { fingerprintsOf } from "../support/fingerprints.ts";
import { log, withProgress } from "../support/log.ts";
import { stateFolder } from "../support/paths.ts";
import type { Launch, Route, Setup, Tool } from "../tools/tool.ts";
import { branchName } from "../workspace/branches.ts";
import { readFiles } from "../workspace/objects.ts";
import { sendCheckout } from "../workspace/transfer.ts";
import { portsToOpen } from "./host-ports.ts";
import type { Sandbox } from "./sandbox.ts";
import { AGENT_MARK, deliver, Workplace } from "./workplace.ts";

export const STATE_LABEL = "patchlab.state";

export function prepareTool(sandbox: Sandbox, tool: Tool, launch: Launch): Promise<Setup> {
  const [{ record, repository }] = sandbox.members;
  return tool.prepare({
    launch,
    conversation: sandbox.record.conversation,
    stagingFolder: sandbox.archive.staging(tool.name),
    project: {
      hostRoot: record.root,
      containerRoot: record.containerPath,
      folder: record.scope.sources[0] ?? "",
      readFiles: (paths, pattern) => readFiles(repository.git, record.work.innerTip, paths, pattern),
    },
  });
}

/** Starts the container from its image, and gives it the files and conversations that the archive has. */
export async function fillContainer(sandbox: Sandbox): Promise<ContainerState> {
  const { container, archive, record, id } = sandbox;
  await container.create(record.image, { [STATE_LABEL]: stateFolder(), "patchlab.sandbox": id });
  const toolState = archive.path("tool-state.tar");
  const [state] = await Promise.all([
    container.state(),
    existsSync(toolState) && container.text(["tar", "-xf", "-"], { input: Bun.file(toolState) }),
    ...sandbox.members.map(({ repository, copy, record: { baseline, work, scope } }) =>
      sendCheckout(repository, copy, { baseline, tip: work.innerTip, branch: branchName(id), folders: scope.sources }),
    ),
  ]);
  if (!state) throw new PatchlabError(`The container ${container.name} vanished as it started`);
  record.isContainerFilled = true;
  await sandbox.save();
  return state;
}

/** The running container, or nothing when it is gone or was never completed. */
export async function wakeContainer({ record, container }: Sandbox): Promise<ContainerState | undefined> {
  return record.isContainerFilled ? container.wake() : undefined;
}

export async function rebuildContainer(sandbox: Sandbox, tool: Tool, signal?: AbortSignal): Promise<ContainerState> {
  const { record, container } = sandbox;
  record.isContainerFilled = false;
  await sandbox.save();
  await container.remove();
  if (!(await container.engine.inspect("image", record.image))) {
    record.image = await ensureImage(container.engine, record.baseImage, tool.image, signal);
  }
  return withProgress("The container is gone; rebuilding it from the collected work", () => fillContainer(sandbox));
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
  const openings = portsToOpen(setup.hostPorts, record);
  const relayed = openings.filter(({ port }) => setup.usesProxy || record.hostPorts.includes(port));
  const forwards = await ensureProxy(archive.folder, container, state, relayed);
  const route: Route = (port) => {
    const listenPort = forwards.find((forward) => forward.port === port)?.listenPort ?? port;
    return openings.some((opening) => opening.port === port) ? `${HOST_NAME}:${listenPort}` : undefined;
  };
  for (const port of record.hostPorts) log.info(`Port ${port} of this machine is ${route(port)} in the sandbox`);
  return route;
}
