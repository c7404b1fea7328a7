// The credentials step: the last in making a container ready, and repeated for every session.
import type { ContainerState } from "../engine/container.ts";
import { cutNetwork } from "../engine/network.ts";
import { runningProxy } from "../proxy/control.ts";
import { proxyFiles } from "../proxy/files.ts";
import { PatchlabError } from "../support/errors.ts";
import { fingerprintsOf } from "../support/fingerprints.ts";
import { log } from "../support/log.ts";
import { nameList } from "../support/text.ts";
import type { Setup } from "../tools/setup.ts";
import type { Launch, Tool } from "../tools/tool.ts";
import { connectSandbox } from "./connect.ts";
import { approvePorts, requireModelServer } from "./host-ports.ts";
import type { Sandbox } from "./sandbox.ts";
import { AGENT_MARK, deliver, Workplace } from "./workplace.ts";

/** Under `--keys host`, the set-up that this returns holds no credential. */
export async function prepareTool(sandbox: Sandbox, tool: Tool, launch: Launch): Promise<Setup> {
  const full = await askTool(sandbox, tool, launch);
  if (sandbox.record.network.keys === "copy") return full;
  if (!full.withoutCredentials) {
    if (full.credentials.length === 0) return full;
    throw new PatchlabError(`${tool.name} cannot run without its credentials`, { hints: ["Add --keys copy"] });
  }
  const { setup, leftOut } = full.withoutCredentials();
  if (leftOut.length > 0) {
    const names = nameList(leftOut, Number.POSITIVE_INFINITY);
    log.warn(`Left out, because the proxy cannot add them for the sandbox: ${names} (--keys copy brings them in)`);
  }
  return setup;
}

export function askTool(sandbox: Sandbox, tool: Tool, launch: Launch): Promise<Setup> {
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
export async function needsEquipping({ archive, record }: Sandbox, state: ContainerState): Promise<boolean> {
  const hadProxy = record.network.mode === "locked" || (await Bun.file(proxyFiles(archive.folder).state).exists());
  return hadProxy && (await runningProxy(archive.folder))?.containerStartedAt !== state.startedAt;
}

/** Opens the host ports, and brings in the tool's configuration, the credentials and the context files. */
export async function equipContainer(sandbox: Sandbox, setup: Setup, state: ContainerState): Promise<void> {
  const { record, container, archive } = sandbox;
  const known = [...record.fingerprints, ...fingerprintsOf(setup.credentials)];
  record.fingerprints = [...new Map(known.map((fingerprint) => [fingerprint.sha256, fingerprint])).values()];
  // Before the record says "locked", for a sandbox that began open.
  if (record.network.mode === "locked") await cutNetwork(container);
  await sandbox.save();

  const { route, reach, addTo } = await connectSandbox(sandbox, setup, state);
  const delivery = addTo(await setup.delivery(route, reach));
  await delivery.files.addFromHost(archive.path("context"), "context");
  await deliver(container, delivery);
  await setup.activate(new Workplace(container, sandbox.workingFolder, AGENT_MARK), route, reach);
}
