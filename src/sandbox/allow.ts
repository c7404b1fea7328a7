import { writeAllowedHosts } from "../proxy/host-lists.ts";
import { PatchlabError } from "../support/errors.ts";
import { enterSandbox } from "./resume.ts";
import type { Sandbox } from "./state/sandbox.ts";

/** Holds at once, for a running agent too, and for every later session. */
export async function allowHost(sandbox: Sandbox, rule: string): Promise<void> {
  {
    using _held = await sandbox.lock();
    const { network } = sandbox.record;
    if (network.mode !== "locked") {
      throw new PatchlabError(`Sandbox ${sandbox.id} is not locked, so it reaches every host already`, {
        hints: [`Lock it with: patchlab resume ${sandbox.id} --network locked`],
      });
    }
    network.allowedHosts = [...new Set([...network.allowedHosts, rule])];
    await sandbox.save();
    await writeAllowedHosts(sandbox.store.folder, network.allowedHosts);
  }
  // A proxy that was killed comes back.
  if ((await sandbox.container.state())?.isRunning) await enterSandbox(sandbox);
}
