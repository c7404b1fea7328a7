// What a sandbox may reach: as `configuration.yaml` spells it, and as the store keeps it.
import * as v from "valibot";
import { HOST_RULE_FORMS, normalHostRule } from "../../proxy/hosts.ts";

export const NETWORK_MODES = ["open", "locked"] as const;
export const KEY_MODES = ["copy", "host"] as const;

const HostRule = v.pipe(v.string(), v.transform(normalHostRule), v.string(`expected ${HOST_RULE_FORMS}`));

/** Top-level keys of `configuration.yaml`, the user's and a repository's. */
export const NETWORK_SETTINGS = {
  network: v.optional(v.picklist(NETWORK_MODES, "expected open or locked")),
  keys: v.optional(v.picklist(KEY_MODES, "expected copy or host")),
  allow_hosts: v.optional(v.array(HostRule), []),
  host_ports: v.optional(v.array(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535))), []),
};

export const NetworkRecord = v.object({
  mode: v.optional(v.picklist(NETWORK_MODES), "open"),
  keys: v.optional(v.picklist(KEY_MODES), "copy"),
  allowedHosts: v.optional(v.array(v.string()), []),
  /** Opened in every session. */
  hostPorts: v.array(v.number()),
  /** Opened whenever something names them. */
  approvedPorts: v.array(v.number()),
});

export type NetworkSettings = v.InferOutput<v.ObjectSchema<typeof NETWORK_SETTINGS, undefined>>;
export type NetworkRecord = v.InferOutput<typeof NetworkRecord>;
