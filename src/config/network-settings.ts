// What a sandbox may reach, as `configuration.yaml` spells it.

import * as v from "valibot";
import { HOST_RULE_FORMS, normalHostRule } from "../proxy/hosts.ts";
import type { Parsed } from "../support/schemas.ts";
import { Port } from "../support/schemas.ts";

export const NETWORK_MODES = ["open", "locked"] as const;
export const KEY_MODES = ["copy", "host"] as const;

const HostRule = v.pipe(v.string(), v.transform(normalHostRule), v.string(`expected ${HOST_RULE_FORMS}`));

/** Top-level keys of `configuration.yaml`, the user's and a repository's. */
export const NETWORK_SETTINGS = {
  network: v.optional(v.picklist(NETWORK_MODES, "expected open or locked")),
  keys: v.optional(v.picklist(KEY_MODES, "expected copy or host")),
  allow_hosts: v.optional(v.array(HostRule), []),
  host_ports: v.optional(v.array(Port), []),
};

export type NetworkSettings = Parsed<v.ObjectSchema<typeof NETWORK_SETTINGS, undefined>>;
