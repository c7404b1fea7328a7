import type { NetworkRecord, NetworkSettings } from "./network-settings.ts";

export interface NetworkWishes {
  readonly hostPorts: readonly number[];
}

export interface NetworkSources {
  readonly wishes: NetworkWishes;
  readonly user: NetworkSettings;
  /** Their `host_ports` have been trusted, or removed. */
  readonly repositories: readonly NetworkSettings[];
  /** Absent for a new sandbox. */
  readonly earlier?: NetworkRecord;
}

export function decideNetwork({ wishes, user, repositories, earlier }: NetworkSources): NetworkRecord {
  const configured = [user, ...repositories].flatMap((settings) => settings.host_ports);
  return {
    hostPorts: [...new Set([...(earlier?.hostPorts ?? []), ...wishes.hostPorts, ...configured])],
    approvedPorts: earlier?.approvedPorts ?? [],
  };
}
