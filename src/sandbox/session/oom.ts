import { formatBytes } from "../../support/text.ts";
import type { LockedSandbox } from "../state/sandbox.ts";

/** Says so if the kernel has ended processes for lack of memory since we last looked. */
export async function reportOomKills(sandbox: LockedSandbox): Promise<void> {
  const count = await sandbox.container.oomKills();
  const { memoryKills, limits } = sandbox.record;
  // A restarted container counts from zero.
  if (count === memoryKills) return;
  await sandbox.update({ memoryKills: count });
  if (count === 0) return;
  const limit = limits.memory ? `its limit is ${formatBytes(limits.memory)}` : "it has no limit but the engine's";
  sandbox.events.error(
    `Sandbox ${sandbox.label} ran out of memory, and a process was killed: ${limit}`,
    "Create a sandbox with a higher --memory",
  );
}
