import { KEY_MODES, NETWORK_MODES } from "../../config/network-settings.ts";
import { HOST_RULE_FORMS, normalHostRule } from "../../proxy/hosts.ts";
import type { NetworkOptions } from "../../sandbox/network/policy.ts";
import { UsageError } from "../../support/errors.ts";
import type { Arguments } from "../command.ts";
import { inGroup } from "../command.ts";
import { parsePort } from "./values.ts";

export const NETWORK_FLAGS = inGroup("Network and keys", {
  network: {
    type: "enum",
    options: Array.from(NETWORK_MODES),
    description: "locked: reach only your models, your MCP servers and allowed hosts",
  },
  "allow-host": {
    type: "string",
    multiple: true,
    valueHint: "HOST",
    description: "Let a locked sandbox reach HOST, *.DOMAIN or HOST:PORT (repeatable)",
  },
  keys: {
    type: "enum",
    options: Array.from(KEY_MODES),
    description: "host: the sandbox gets placeholders for your API keys (the default when locked)",
  },
  "host-port": {
    type: "string",
    multiple: true,
    valueHint: "PORT",
    description: "Let the sandbox reach this loopback port (repeatable)",
  },
});

export function readNetworkFlags(args: Arguments<typeof NETWORK_FLAGS>): NetworkOptions {
  return {
    mode: args.network,
    keys: args.keys,
    allowedHosts: args["allow-host"].map((host) => parseHost("--allow-host", host)),
    hostPorts: args["host-port"].map((port) => parsePort("--host-port", port)),
  };
}

export function parseHost(taker: string, text: string): string {
  const rule = normalHostRule(text);
  if (rule) return rule;
  throw new UsageError(`${taker} takes ${HOST_RULE_FORMS}, but got "${text}"`);
}
