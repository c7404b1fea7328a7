import type { NetworkSettings } from "../../config/network-settings.ts";
import { UsageError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { nameList } from "../../support/text.ts";
import type { NetworkRecord } from "../state/record.ts";

export interface NetworkOptions {
  readonly mode?: NetworkRecord["mode"];
  readonly keys?: NetworkRecord["keys"];
  readonly allowedHosts?: readonly string[];
  readonly hostPorts: readonly number[];
}

export interface ConfiguredNetwork {
  readonly user: NetworkSettings;
  /** Their `host_ports` have been trusted. */
  readonly repositories: readonly NetworkSettings[];
}

export interface NetworkSources extends ConfiguredNetwork {
  readonly options: NetworkOptions;
  /** Absent for a new sandbox. */
  readonly earlier?: NetworkRecord;
}

/** A flag comes first, then what the sandbox had, then a repository's stricter setting, then the user's settings. */
export function decideNetwork(sources: NetworkSources, events: Events): NetworkRecord {
  const { options, user, repositories, earlier } = sources;
  const mode = decideMode(sources);
  const allowedHosts = union(earlier?.allowedHosts ?? [], options.allowedHosts ?? [], user.allow_hosts);
  if (mode === "open" && options.allowedHosts?.length)
    throw new UsageError("--allow-host has no effect on an open network", "Add --network locked");
  const ignored = union(...repositories.map((one) => one.allow_hosts)).filter((host) => !allowedHosts.includes(host));
  if (mode === "locked" && ignored.length > 0)
    events.warn(`Only the repository asks for ${nameList(ignored)}. Allow what you trust with --allow-host`);

  const keys = decideKeys(sources, mode);
  if (earlier?.keys === "copy" && keys === "host")
    events.warn("This sandbox has held your keys, and the agent may have kept them. A new sandbox never gets them");
  const configuredPorts = [user, ...repositories].map((settings) => settings.host_ports);
  return {
    mode,
    keys,
    allowedHosts,
    hostPorts: union(earlier?.hostPorts ?? [], options.hostPorts, ...configuredPorts),
    approvedPorts: earlier?.approvedPorts ?? [],
  };
}

function decideMode({ options, user, repositories, earlier }: NetworkSources): NetworkRecord["mode"] {
  if (earlier?.mode === "locked" && options.mode === "open") {
    throw new UsageError(
      "A locked sandbox stays locked, so that nothing the agent wrote runs with an open network",
      "Let it reach one more host with --allow-host, or create another sandbox",
    );
  }
  const configured = repositories.some(({ network }) => network === "locked") ? "locked" : user.network;
  return options.mode ?? earlier?.mode ?? configured ?? "open";
}

function decideKeys(
  { options, user, repositories, earlier }: NetworkSources,
  mode: NetworkRecord["mode"],
): NetworkRecord["keys"] {
  // Locking an open sandbox brings the default for locked ones.
  const kept = earlier?.mode === mode || earlier?.keys === "host" ? earlier.keys : undefined;
  const configured = repositories.some(({ keys }) => keys === "host") ? "host" : user.keys;
  return options.keys ?? kept ?? configured ?? (mode === "locked" ? "host" : "copy");
}

function union<T>(...lists: readonly (readonly T[])[]): T[] {
  return [...new Set(lists.flat())];
}
