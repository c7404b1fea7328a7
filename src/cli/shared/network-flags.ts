import type { NetworkWishes } from "../../sandbox/network.ts";
import type { Arguments } from "../command.ts";
import { parsePort } from "./values.ts";

export const NETWORK_FLAGS = {
  "host-port": {
    type: "string",
    multiple: true,
    valueHint: "PORT",
    description: "Let the sandbox reach this loopback port (repeatable)",
  },
} as const;

export function readNetworkFlags(args: Arguments<typeof NETWORK_FLAGS>): NetworkWishes {
  return { hostPorts: args["host-port"].map((port) => parsePort("--host-port", port)) };
}
