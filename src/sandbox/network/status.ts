// The points in a sandbox's life at which its network has something to do.
import { existsSync } from "node:fs";
import { log } from "../../cli/output/log.ts";
import { HOST_NAME } from "../../engine/docker/container.ts";
import { cutNetwork } from "../../engine/network.ts";
import { runningProxy } from "../../proxy/control.ts";
import { type Refusal, readRefusals } from "../../proxy/host-lists.ts";
import { formatHostRule, isAllowed, parseHostRule } from "../../proxy/hosts.ts";
import { nameList } from "../../support/text.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Sandbox } from "../state/sandbox.ts";
import type { NetworkRecord } from "./schema.ts";

export interface NetworkDescription extends Pick<NetworkRecord, "keys" | "allowedHosts"> {
  readonly network: NetworkRecord["mode"];
  /** How the running proxy is reached. */
  readonly proxy: "bridge" | "tunnel" | null;
  readonly forwards: readonly { readonly port: number; readonly listenPort: number }[];
  readonly refusedHosts: readonly Refusal[];
}

/** Runs in each new container after set-up, before anything that the agent wrote enters it. */
export async function confineContainer({ record, container }: Sandbox): Promise<void> {
  if (record.network.mode === "locked") await cutNetwork(container);
}

/** Runs when a session has ended and its container is up. The sandbox's lock is held. */
export async function afterSession(sandbox: Sandbox, tool: Tool): Promise<void> {
  const { id, record, store, container } = sandbox;
  const startedAt = record.sessions.at(-1)?.startedAt ?? "";
  const refused = (await standingRefusals(sandbox)).filter(({ lastAt }) => lastAt >= startedAt);
  if (refused.length > 0) {
    log.warn(`The locked network refused: ${nameList(refused.map(refusalLabel))}`);
    log.info(`  Allow one that you trust with: patchlab allow ${id} HOST`);
  }
  await tool.returnLogins?.(container, store.staging(tool.name));
}

/** For the user's own commands, which may have run the tool too. Take the lock first. */
export async function returnRenewedLogins({ record, store, container }: Sandbox): Promise<void> {
  const staging = store.staging(record.tool.name);
  if (!existsSync(staging)) return;
  const { loadTool } = await import("../../adapters/registry.ts");
  await (await loadTool(record.tool)).returnLogins?.(container, staging);
}

/** Keys of the JSON of `inspect` and `list`. */
export async function describeNetwork(sandbox: Sandbox): Promise<NetworkDescription> {
  const { mode, keys, allowedHosts } = sandbox.record.network;
  const proxy = await runningProxy(sandbox.store.folder);
  return {
    ...{ network: mode, keys, allowedHosts },
    proxy: proxy?.way ?? null,
    forwards: proxy?.listeners.flatMap(({ port, listenPort }) => (port ? [{ port, listenPort }] : [])) ?? [],
    refusedHosts: await standingRefusals(sandbox),
  };
}

/** The same for people, as rows of a label and a value. */
export function networkRows({ network, keys, allowedHosts, forwards, refusedHosts }: NetworkDescription): string[][] {
  return [
    ["Network", network],
    ["  Allowed", network === "locked" ? allowedHosts.join(", ") : ""],
    ["  Refused", refusedHosts.map(refusalLabel).join(", ")],
    ["Keys", keys === "host" ? "kept on the host" : "copied in"],
    ...forwards.map(({ port, listenPort }) => ["Host port", `${port}, as ${HOST_NAME}:${listenPort}`]),
  ];
}

/** Without those that have been allowed since. */
async function standingRefusals({ store, record }: Sandbox): Promise<Refusal[]> {
  return (await readRefusals(store.folder)).filter(
    ({ rule, port }) => !isAllowed(record.network.allowedHosts, { host: parseHostRule(rule)?.host ?? "", port }),
  );
}

function refusalLabel({ host, rule, count }: Refusal): string {
  const name = formatHostRule({ host });
  return rule + (rule.startsWith(name) ? "" : ` (for ${name})`) + (count > 1 ? ` (${count} times)` : "");
}
