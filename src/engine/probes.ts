// What every engine finds out in the same way.
import type { Runner } from "../support/runner.ts";

// The kernel's count, under cgroups 2 and 1. An engine's own flag does not say when or how often.
const OOM_FILES = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];
const LISTENING = /^\s*\d+: \w+:(\w{4}) \w+:\w+ 0A /gm;

/** What a program in a terminal is told of ours. */
export const TERMINAL_VARIABLES = ["TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR"];

export async function countOomKills(container: Runner): Promise<number> {
  const { stdout } = await container.attempt(["cat", ...OOM_FILES]);
  return Number(/^oom_kill (\d+)$/m.exec(stdout.toString())?.[1] ?? 0);
}

/** In the container's network, which its services share. True when there are no ports to wait for. */
export async function listensOnAny(container: Runner, ports: readonly number[]): Promise<boolean> {
  if (ports.length === 0) return true;
  const { stdout } = await container.attempt(["cat", "/proc/net/tcp", "/proc/net/tcp6"]);
  return [...stdout.toString().matchAll(LISTENING)].some(([, port = ""]) => ports.includes(parseInt(port, 16)));
}

/** The argv of a health check as Docker writes it, or nothing when it has none. */
export function healthCommand([form, ...words]: readonly string[] = []): string[] | undefined {
  if (form === "CMD") return words;
  return form === "CMD-SHELL" ? ["/bin/sh", "-c", words.join(" ")] : undefined;
}
