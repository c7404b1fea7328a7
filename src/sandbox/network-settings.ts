// What a sandbox may reach: as `configuration.yaml` spells it, and as the archive keeps it.
import * as v from "valibot";

/** Top-level keys of `configuration.yaml`, the user's and a repository's. */
export const NETWORK_SETTINGS = {
  host_ports: v.optional(v.array(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535))), []),
};

export const NetworkRecord = v.object({
  /** Opened in every session. */
  hostPorts: v.array(v.number()),
  /** Opened whenever something names them. */
  approvedPorts: v.array(v.number()),
});

export type NetworkSettings = v.InferOutput<v.ObjectSchema<typeof NETWORK_SETTINGS, undefined>>;
export type NetworkRecord = v.InferOutput<typeof NetworkRecord>;
