// Where credentials enter a container: the last step of provisioning, and repeated for every session.

import { existsSync } from "node:fs";
import type { ContainerState } from "../../engine/container.ts";
import { runningProxy } from "../../proxy/control.ts";
import { proxyFiles } from "../../proxy/files.ts";
import { fingerprintsOf } from "../../support/fingerprints.ts";
import { connectAndDeliver } from "../network/connect.ts";
import type { IsolatedState } from "../network/isolate.ts";
import type { PreparedSession } from "../session/prepare.ts";
import { AGENT_MARK, ProcessGroup } from "../session/process-group.ts";
import type { LockedSandbox, Sandbox } from "../state/sandbox.ts";

/** Opens the proxy's routes, and brings in the tool's configuration, its credentials and the context files. */
export async function injectSession(
  sandbox: LockedSandbox,
  { tool, session, network, launch }: PreparedSession,
  state: IsolatedState,
): Promise<void> {
  const known = [...sandbox.record.fingerprints, ...fingerprintsOf(session.credentials)];
  const { mode, allowance: _, ...asked } = launch;
  await sandbox.update({
    network,
    fingerprints: [...new Map(known.map((fingerprint) => [fingerprint.sha256, fingerprint])).values()],
    launch: mode === "none" ? sandbox.record.launch : asked,
  });
  const view = await connectAndDeliver(sandbox, { tool, session }, state);
  await session.activate(ProcessGroup.of(sandbox, AGENT_MARK), view);
}

/** Whether the container has lost the proxy that `injectSession` started for it. */
export async function hasLostProxy({ store, record }: Sandbox, state: ContainerState): Promise<boolean> {
  const hadProxy = record.network.mode === "locked" || existsSync(proxyFiles(store.folder).state);
  return hadProxy && (await runningProxy(store.folder))?.containerStartedAt !== state.startedAt;
}
