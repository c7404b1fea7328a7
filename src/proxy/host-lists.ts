// The two lists that change while the proxy runs: the hosts that it lets through, and those that it refused.

import * as v from "valibot";
import { messageOf } from "../support/errors.ts";
import { readJson, writePrivateJson } from "../support/json.ts";
import { trace } from "../support/trace.ts";
import { proxyFiles } from "./files.ts";
import type { Endpoint } from "./relay.ts";

/** The agent chooses the names, so the oldest give way. */
const MOST_REFUSALS = 200;

const Refusal = v.object({
  host: v.string(),
  port: v.number(),
  /** What `patchlab allow` would need. */
  rule: v.string(),
  count: v.number(),
  lastAt: v.string(),
});
const Refused = v.object({ formatVersion: v.literal(1), refusals: v.array(Refusal) });
const Allowed = v.object({ formatVersion: v.literal(1), hosts: v.array(v.string()) });

export type Refusal = v.InferOutput<typeof Refusal>;

export async function readAllowedHosts(folder: string): Promise<string[]> {
  return (await readJson(Allowed, proxyFiles(folder).allowed))?.hosts ?? [];
}

export function writeAllowedHosts(folder: string, hosts: readonly string[]): Promise<void> {
  return writePrivateJson(proxyFiles(folder).allowed, { formatVersion: 1, hosts });
}

export async function readRefusals(folder: string): Promise<Refusal[]> {
  return (await readJson(Refused, proxyFiles(folder).refused))?.refusals ?? [];
}

/** Returns a function that notes a refusal. Its calls take turns. */
export function refusalRecorder(folder: string): (target: Endpoint, rule: string) => Promise<void> {
  let previous = Promise.resolve();
  const record = async ({ host, port }: Endpoint, rule: string): Promise<void> => {
    const earlier = await readRefusals(folder);
    const same = earlier.find((refusal) => refusal.host === host && refusal.port === port);
    const latest = { host, port, rule, count: (same?.count ?? 0) + 1, lastAt: new Date().toISOString() };
    const refusals = [...earlier.filter((refusal) => refusal !== same), latest].slice(-MOST_REFUSALS);
    await writePrivateJson(proxyFiles(folder).refused, { formatVersion: 1, refusals });
  };
  return (target, rule) => {
    previous = previous
      .then(() => record(target, rule))
      .catch((error) => trace(`A refusal was not recorded: ${messageOf(error)}`));
    return previous;
  };
}
