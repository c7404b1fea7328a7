// What the proxy process and the commands that manage it share, in the sandbox's archive.
import { join } from "node:path";
import * as v from "valibot";

const Forward = v.object({ host: v.string(), port: v.number(), listenPort: v.number() });

export const ProxyPlan = v.object({
  engine: v.union([v.object({ host: v.string() }), v.object({ context: v.string() })]),
  container: v.string(),
  containerStartedAt: v.string(),
  bindAddress: v.string(),
  /** The only address that may connect. Absent where all containers arrive from the host's loopback. */
  admittedAddress: v.optional(v.string()),
  /** A `listenPort` that is 0 or taken gives way to a free one. */
  forwards: v.array(Forward),
});

export const ProxyState = v.object({ formatVersion: v.literal(1), pid: v.number(), ...ProxyPlan.entries });

export type Forward = v.InferOutput<typeof Forward>;
export type ProxyPlan = v.InferOutput<typeof ProxyPlan>;
export type ProxyState = v.InferOutput<typeof ProxyState>;

export function proxyFiles(folder: string): { state: string; lock: string; log: string } {
  return {
    state: join(folder, "host-proxy.json"),
    // Held for as long as the proxy lives, so a process id is never trusted after its process has gone.
    lock: join(folder, "host-proxy.lock"),
    log: join(folder, "host-proxy.log"),
  };
}
