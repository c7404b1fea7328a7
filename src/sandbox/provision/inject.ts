// The credentials step: the last in making a container ready, and repeated for every session.

import { log } from "../../cli/output/log.ts";
import type { ContainerState } from "../../engine/docker/container.ts";
import { cutNetwork } from "../../engine/network.ts";
import { runningProxy } from "../../proxy/control.ts";
import { proxyFiles } from "../../proxy/files.ts";
import { fingerprintsOf } from "../../support/fingerprints.ts";
import { nameList } from "../../support/text.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { Launch, Tool } from "../../tools/tool.ts";
import { connectAndDeliver } from "../network/connect.ts";
import { approvePorts, requireModelServer } from "../network/host-ports.ts";
import { AGENT_MARK, ProcessGroup } from "../session/process-group.ts";
import type { Sandbox } from "../state/sandbox.ts";

/** Under `--keys host`, the set-up that this returns holds no credential. */
export async function prepareTool(sandbox: Sandbox, tool: Tool, launch: Launch): Promise<ToolSession> {
  const full = await askTool(sandbox, tool, launch);
  if (sandbox.record.network.keys === "copy") return full;
  const { setup, leftOut } = full.withoutCredentials();
  if (leftOut.length > 0) {
    const names = nameList(leftOut, Number.POSITIVE_INFINITY);
    log.warn(`Left out, because the proxy cannot add them for the sandbox: ${names} (--keys copy brings them in)`);
  }
  return setup;
}

export function askTool(sandbox: Sandbox, tool: Tool, launch: Launch): Promise<ToolSession> {
  return tool.prepare({
    launch,
    conversation: sandbox.record.conversation,
    stagingFolder: sandbox.store.staging(tool.name),
    project: sandbox.project,
    isContainerNew: !sandbox.record.isContainerFilled,
  });
}

/** Settles, before anything is started, which host ports the session gets and whether its model is up. */
export async function approveSetup({ record }: Sandbox, setup: ToolSession, launch: Launch): Promise<void> {
  record.network.approvedPorts = await approvePorts(setup.hostPorts, record.network);
  if (launch.mode === "none") return;
  await requireModelServer(setup.hostPorts);
  record.launch = { passthrough: [...launch.passthrough], agent: launch.agent, model: launch.model };
}

/** Whether the container has lost what `equipContainer` started for it. */
export async function needsEquipping({ store, record }: Sandbox, state: ContainerState): Promise<boolean> {
  const hadProxy = record.network.mode === "locked" || (await Bun.file(proxyFiles(store.folder).state).exists());
  return hadProxy && (await runningProxy(store.folder))?.containerStartedAt !== state.startedAt;
}

/** Opens the host ports, and brings in the tool's configuration, the credentials and the context files. */
export async function equipContainer(sandbox: Sandbox, setup: ToolSession, state: ContainerState): Promise<void> {
  const { record, container } = sandbox;
  const known = [...record.fingerprints, ...fingerprintsOf(setup.credentials)];
  record.fingerprints = [...new Map(known.map((fingerprint) => [fingerprint.sha256, fingerprint])).values()];
  // A sandbox that began open is cut off before its record says "locked".
  if (record.network.mode === "locked") await cutNetwork(container);
  await sandbox.save();

  const { route, reach } = await connectAndDeliver(sandbox, setup, state);
  await setup.activate(new ProcessGroup(container, sandbox.workingFolder, AGENT_MARK), route, reach);
}
