import { log } from "../../cli/output/log.ts";
import { UsageError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import type { NetworkRecord, NetworkSettings } from "./schema.ts";

export interface NetworkOptions {
  readonly mode?: NetworkRecord["mode"];
  readonly keys?: NetworkRecord["keys"];
  readonly allowedHosts?: readonly string[];
  readonly hostPorts: readonly number[];
}

export interface NetworkSources {
  readonly wishes: NetworkOptions;
  readonly user: NetworkSettings;
  /** Their `host_ports` have been trusted, or removed. */
  readonly repositories: readonly NetworkSettings[];
  /** Absent for a new sandbox. */
  readonly earlier?: NetworkRecord;
}

/** A flag comes first, then what the sandbox had, then a repository's stricter wish, then the user's settings. */
export function decideNetwork(sources: NetworkSources): NetworkRecord {
  const { wishes, user, repositories, earlier } = sources;
  const mode = decideMode(sources);
  const allowedHosts = union(earlier?.allowedHosts ?? [], wishes.allowedHosts ?? [], user.allow_hosts);
  if (mode === "open" && wishes.allowedHosts?.length)
    throw new UsageError("--allow-host has no effect on an open network", "Add --network locked");
  const ignored = union(...repositories.map((one) => one.allow_hosts)).filter((host) => !allowedHosts.includes(host));
  if (mode === "locked" && ignored.length > 0)
    log.warn(`Only the repository asks for ${nameList(ignored)}. Allow what you trust with --allow-host`);

  const keys = decideKeys(sources, mode);
  if (earlier?.keys === "copy" && keys === "host")
    log.warn("This sandbox has held your keys, and the agent may have kept them. A new sandbox never gets them");
  const configuredPorts = [user, ...repositories].map((settings) => settings.host_ports);
  return {
    ...{ mode, keys, allowedHosts },
    hostPorts: union(earlier?.hostPorts ?? [], wishes.hostPorts, ...configuredPorts),
    approvedPorts: earlier?.approvedPorts ?? [],
  };
}

function decideMode({ wishes, user, repositories, earlier }: NetworkSources): NetworkRecord["mode"] {
  if (earlier?.mode === "locked" && wishes.mode === "open") {
    throw new UsageError(
      "A locked sandbox stays locked, so that nothing the agent wrote runs with an open network",
      "Let it reach one more host with --allow-host, or create another sandbox",
    );
  }
  const configured = repositories.some(({ network }) => network === "locked") ? "locked" : user.network;
  return wishes.mode ?? earlier?.mode ?? configured ?? "open";
}

function decideKeys(
  { wishes, user, repositories, earlier }: NetworkSources,
  mode: NetworkRecord["mode"],
): NetworkRecord["keys"] {
  // Locking an open sandbox brings the default for locked ones.
  const kept = earlier?.mode === mode || earlier?.keys === "host" ? earlier.keys : undefined;
  const configured = repositories.some(({ keys }) => keys === "host") ? "host" : user.keys;
  return wishes.keys ?? kept ?? configured ?? (mode === "locked" ? "host" : "copy");
}

function union<T>(...lists: readonly (readonly T[])[]): T[] {
  return [...new Set(lists.flat())];
}
