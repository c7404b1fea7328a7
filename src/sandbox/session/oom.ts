import { log } from "../../cli/output/log.ts";
import { shellScript } from "../../support/runner.ts";
import { formatBytes } from "../../support/text.ts";
import type { Sandbox } from "../state/sandbox.ts";

// The kernel's count, under cgroups 2 and 1. Docker's own flag does not say when or how often.
const COUNT_SCRIPT = "cat /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control 2>/dev/null";

/** Says so if the kernel has ended processes for lack of memory since we last looked. Take the lock first, and save after. */
export async function reportMemoryKills({ container, record, id }: Sandbox): Promise<void> {
  const { stdout } = await container.attempt(shellScript(COUNT_SCRIPT));
  const count = Number(/^oom_kill (\d+)$/m.exec(stdout.toString())?.[1] ?? 0);
  // A restarted container counts from zero.
  const isFresh = count > 0 && count !== record.memoryKills;
  record.memoryKills = count;
  if (!isFresh) return;
  const limit = record.limits.memory
    ? `its limit is ${formatBytes(record.limits.memory)}`
    : "it has no limit but the engine's";
  log.error(`Sandbox ${id} ran out of memory, and a process was killed: ${limit}`);
  log.info("  Create a sandbox with a higher --memory");
}
