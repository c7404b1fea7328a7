import type { Limits } from "../limits.ts";

export function limitFlags({ memory, cpus, pids, blkioWeight }: Limits): string[] {
  // Without the same limit on swap, a runaway process would crawl on instead of ending.
  const values = { memory, "memory-swap": memory, cpus, "pids-limit": pids, "blkio-weight": blkioWeight };
  return Object.entries(values).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
}
