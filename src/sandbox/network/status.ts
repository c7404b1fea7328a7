// What a sandbox's network allows, and what it has refused.
import { runningProxy } from "../../proxy/control.ts";
import { type Refusal, readRefusals } from "../../proxy/host-lists.ts";
import { formatHostRule, isAllowed, parseHostRule } from "../../proxy/hosts.ts";
import { nameList } from "../../support/text.ts";
import type { NetworkRecord } from "../state/record.ts";
import type { Sandbox } from "../state/sandbox.ts";

/** Keys of the JSON of `inspect` and `list`. */
export interface NetworkDescription extends Pick<NetworkRecord, "keys" | "allowedHosts"> {
  readonly network: NetworkRecord["mode"];
  /** How the running proxy is reached. */
  readonly proxy: "bridge" | "tunnel" | null;
  readonly forwards: readonly { readonly port: number; readonly listenPort: number }[];
  readonly refusedHosts: readonly Refusal[];
}

export async function describeNetwork(sandbox: Sandbox): Promise<NetworkDescription> {
  const { mode, keys, allowedHosts } = sandbox.record.network;
  const proxy = await runningProxy(sandbox.store.folder);
  return {
    network: mode,
    keys,
    allowedHosts,
    proxy: proxy?.way ?? null,
    forwards: proxy?.listeners.flatMap(({ port, listenPort }) => (port ? [{ port, listenPort }] : [])) ?? [],
    refusedHosts: await standingRefusals(sandbox),
  };
}

/** `needless` are hosts that the tool asks for and does well without. */
export async function warnOfRefusals(sandbox: Sandbox, since: string, needless: readonly string[] = []): Promise<void> {
  const refused = (await standingRefusals(sandbox)).filter(
    ({ host, lastAt }) => lastAt >= since && !needless.includes(host),
  );
  if (refused.length === 0) return;
  sandbox.events.warn(
    `The locked network refused: ${nameList(refused.map(refusalLabel))}`,
    `Allow one that you trust with: patchlab allow ${sandbox.label} HOST`,
  );
}

export function refusalLabel({ host, rule, count }: Refusal): string {
  const name = formatHostRule({ host });
  return rule + (rule.startsWith(name) ? "" : ` (for ${name})`) + (count > 1 ? ` (${count} times)` : "");
}

/** Without those that have been allowed since. */
async function standingRefusals({ store, record }: Sandbox): Promise<Refusal[]> {
  return (await readRefusals(store.folder)).filter(
    ({ rule, port }) => !isAllowed(record.network.allowedHosts, { host: parseHostRule(rule)?.host ?? "", port }),
  );
}
