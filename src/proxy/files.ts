// What the proxy process and the commands that manage it share, in the sandbox's folder.

import { join } from "node:path";
import * as v from "valibot";
import { EngineAddress } from "../engine/engine.ts";
import { SwappedLogin } from "../support/host-login.ts";
import { Texts } from "../support/schemas.ts";

const SwappedKey = v.object({ placeholder: v.string(), value: v.string(), headers: Texts });

const Listener = v.object({
  name: v.string(),
  /** One that is 0 or taken gives way to a free one. */
  listenPort: v.number(),
  /** The host's loopback port that it leads to. */
  port: v.optional(v.number()),
});

const PortRoute = v.object({
  ...Listener.entries,
  kind: v.literal("port"),
  host: v.string(),
  port: v.number(),
  /** It must be on the container's own loopback, which only the tunnel can give. */
  isOnLocalhost: v.optional(v.boolean()),
});
/** Leads to another port of the container itself. */
const AliasRoute = v.object({ ...Listener.entries, kind: v.literal("alias"), to: v.number() });
const WebRoute = v.object({
  ...Listener.entries,
  kind: v.literal("web"),
  sandbox: v.string(),
  ownHosts: Texts,
  /** The network is open, and the route is only the way to the host's own web proxy. */
  isOpen: v.optional(v.boolean()),
});
const ModelRoute = v.object({
  ...Listener.entries,
  kind: v.literal("model"),
  origin: v.string(),
  basePaths: Texts,
  onlyModelPaths: v.boolean(),
  keys: v.pipe(v.array(SwappedKey), v.readonly()),
  logins: v.optional(v.pipe(v.array(SwappedLogin), v.readonly())),
  /** It serves no model, and has a route only for its logins. */
  spendsNothing: v.optional(v.boolean()),
});

/** A port that the sandbox can connect to, and where that leads. */
const ProxyRoute = v.variant("kind", [PortRoute, AliasRoute, WebRoute, ModelRoute]);

const Transport = v.variant("way", [
  v.object({
    way: v.literal("bridge"),
    bindAddress: v.string(),
    /** The only address that may connect. */
    admittedAddress: v.string(),
  }),
  v.object({ way: v.literal("tunnel"), runtime: v.string() }),
]);

/** It holds keys, so it goes to the proxy on stdin and is never stored. */
export const ProxyPlan = v.object({
  engine: EngineAddress,
  container: v.string(),
  containerStartedAt: v.string(),
  /** Changes with what the routes lead to. */
  digest: v.string(),
  transport: Transport,
  routes: v.array(ProxyRoute),
});

export const ProxyState = v.object({
  formatVersion: v.literal(1),
  pid: v.number(),
  containerStartedAt: v.string(),
  digest: v.string(),
  way: v.picklist(["bridge", "tunnel"]),
  bindAddress: v.optional(v.string()),
  listeners: v.array(Listener),
});

export type SwappedKey = v.InferOutput<typeof SwappedKey>;
export type Listener = v.InferOutput<typeof Listener>;
export type ModelRoute = v.InferOutput<typeof ModelRoute>;
export type ProxyRoute = v.InferOutput<typeof ProxyRoute>;
export type Transport = v.InferOutput<typeof Transport>;
export type Bridge = Extract<Transport, { way: "bridge" }>;
export type ProxyPlan = v.InferOutput<typeof ProxyPlan>;
export type ProxyState = v.InferOutput<typeof ProxyState>;

export function proxyFiles(
  folder: string,
): Record<"state" | "lock" | "log" | "allowed" | "refused" | "meter" | "cap", string> {
  return {
    state: join(folder, "host-proxy.json"),
    // Held for as long as the proxy lives, so a process id is never trusted after its process has gone.
    lock: join(folder, "host-proxy.lock"),
    log: join(folder, "host-proxy.log"),
    allowed: join(folder, "allowed-hosts.json"),
    refused: join(folder, "refused-hosts.json"),
    meter: join(folder, "meter.sock"),
    cap: join(folder, "capped.json"),
  };
}
