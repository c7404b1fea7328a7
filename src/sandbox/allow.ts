import { writeAllowedHosts } from "../proxy/host-lists.ts";
import { PatchlabError } from "../support/errors.ts";
import { repairContainer } from "./exec.ts";
import type { Sandbox } from "./state/sandbox.ts";

/** Holds at once, for a running agent too, and for every later session. */
export async function allowHost(sandbox: Sandbox, rule: string): Promise<void> {
  using locked = await sandbox.lock();
  const { network } = locked.record;
  if (network.mode !== "locked") {
    throw new PatchlabError(`Sandbox ${sandbox.label} is not locked, so it reaches every host already`, {
      hints: [`Lock it with: patchlab resume ${sandbox.label} --network locked`],
    });
  }
  const allowedHosts = [...new Set([...network.allowedHosts, rule])];
  await locked.update({ network: { ...network, allowedHosts } });
  await writeAllowedHosts(sandbox.store.folder, allowedHosts);
  // A proxy that was killed comes back.
  if ((await sandbox.container.state())?.isRunning) await repairContainer(locked);
}
