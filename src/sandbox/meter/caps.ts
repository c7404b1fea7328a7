// Whether a session can be capped, and how firmly.

import { isCapped, setCapped } from "../../proxy/meter/cap.ts";
import { UsageError } from "../../support/errors.ts";
import { fingerprintsOf } from "../../support/fingerprints.ts";
import type { ModelServer, NetworkNeeds } from "../../tools/network.ts";
import type { Launch, Tool } from "../../tools/tool.ts";
import { isLocal } from "../network/routes.ts";
import type { ProcessGroup } from "../session/process-group.ts";
import type { ReadySandbox } from "../session/request.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { PriceList } from "./price-list.ts";

/** What can be told from the tool alone. */
export function requireCountable({ name, capabilities }: Tool, { allowance }: Launch): void {
  if (allowance && !capabilities.reportsUsage && !capabilities.canBeMetered) throw uncountable(name);
}

/** Refuses a cap that the session could not keep to, and marks the sandbox for one that the proxy keeps. */
export async function prepareCap(sandbox: Sandbox, tool: Tool, launch: Launch, needs: NetworkNeeds): Promise<void> {
  const { allowance } = launch;
  const { isMetered = false, modelServers } = needs;
  if (allowance && !isMetered && !tool.capabilities.reportsUsage) throw uncountable(tool.name);
  if (allowance?.cost !== undefined) {
    // A tool that counts for itself has prices of its own, but none for a subscription.
    const servers = modelServers.filter(({ pricing }) => isMetered || pricing?.subscriptions?.length);
    const prices = await PriceList.of(sandbox.app, servers);
    for (const { origin, pricing } of servers) {
      const model = pricing?.plannedModels?.find((name) => !prices.has(origin, name));
      if (model !== undefined) throw unpriced(model);
    }
  }
  if (allowance && isMetered) await setCapped(sandbox.store.folder, true);
}

/** For a session that is starting without such a cap. What the capped agent has left running would spend freely. */
export async function liftCap({ store }: Sandbox, agent: Pick<ProcessGroup, "stop">): Promise<void> {
  if (!isCapped(store.folder)) return;
  await agent.stop();
  await setCapped(store.folder, false);
}

export function describeCapKind({ sandbox, tool, session: { needs } }: ReadySandbox): string {
  const { keys, mode } = sandbox.record.network;
  const remedy = keys === "copy" ? " (--keys host can make it hard)" : "";
  if (!needs.isMetered)
    return `The cap is soft: it rests on what ${tool.name} reports from inside the sandbox${remedy}`;
  const ofKeys = fingerprintsOf(needs.modelServers.flatMap((server) => server.keys.map(({ value }) => value)));
  const hasHadKey = sandbox.record.fingerprints.some(({ sha256 }) => ofKeys.some((key) => key.sha256 === sha256));
  if (keys === "copy" || hasHadKey)
    return `The cap is soft: the sandbox has been given your keys, and could spend around this machine's count${remedy}`;
  const isOpenToAll = (server: ModelServer): boolean => isLocal(server) && server.keys.length === 0;
  const open = mode === "open" ? needs.modelServers.find(isOpenToAll) : undefined;
  return open
    ? `The cap is soft: the sandbox may also reach ${new URL(open.origin).host} directly (--network locked makes it hard)`
    : "The cap is hard: this machine counts every model request";
}

export function unpriced(model: string): UsageError {
  return new UsageError(
    `--max-cost cannot be kept to, because ${model || "a request that names no model"} has no known price`,
    "Use --max-tokens, or give the model a price under `prices` in ~/.patchlab/configuration.yaml",
  );
}

function uncountable(tool: string): UsageError {
  return new UsageError(
    `${tool} does not report what it spends, and its requests do not pass the proxy, so it cannot be capped`,
    "Use --timeout",
  );
}
