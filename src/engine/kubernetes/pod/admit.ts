// Has the cluster accept a pod. A full quota refuses at once and keeps no queue, so the queue is here.

import { PatchlabError } from "../../../support/errors.ts";
import { parseJson } from "../../../support/json.ts";
import type { RunResult } from "../../../support/process.ts";
import { lastLines } from "../../../support/text.ts";
import type { Waiting } from "../../container.ts";
import type { Kubectl } from "../kubectl.ts";
import { SETTINGS_PLACE } from "../settings.ts";
import { Pod } from "./pod.ts";

const RETRY_MS = 1500;
const QUOTA = /exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: (\S+)/;
/** Two requests have changed the quota's count at once. */
const CONFLICT = /Operation cannot be fulfilled on resourcequotas/;
const UNITS: Readonly<Record<string, number>> = {
  m: 1e-3,
  ...Object.fromEntries([..."kMGTPE"].map((unit, index) => [unit, 1000 ** (index + 1)])),
  ...Object.fromEntries([..."KMGTPE"].map((unit, index) => [`${unit}i`, 1024 ** (index + 1)])),
};

/** `beside` is a pod that stays for as long as the new one waits, so its share never comes free. */
export type Admit = (manifest: object, beside?: Pod) => Promise<Pod>;

/** Of this process. Only the first in it asks, so a hundred waiting tasks cost the cluster no more than one. */
const queue: { last: Promise<unknown>; obstacle?: string } = { last: Promise.resolve() };

/**
 * Waits its turn, and then lets `work` make pods. Pods that need each other are made in one turn, or else a quota
 * could fill up with first halves.
 */
export async function inTurn<T>(kubectl: Kubectl, waiting: Waiting, work: (admit: Admit) => Promise<T>): Promise<T> {
  const { events, signal } = waiting;
  let hasExplained = false;
  const explain = (): void => {
    if (hasExplained || !queue.obstacle) return;
    hasExplained = true;
    events.info(`Waiting for room in ${kubectl.place}: ${queue.obstacle}`);
  };
  const admit: Admit = async (manifest, beside) => {
    for (; ; await pause(RETRY_MS, signal)) {
      signal?.throwIfAborted();
      const result = await kubectl.tryApply(manifest);
      queue.obstacle = result.exitCode === 0 ? undefined : obstacleIn(kubectl, result, beside);
      if (!queue.obstacle) return parseJson(Pod, result.stdout.toString(), "The cluster's answer");
      explain();
    }
  };

  const earlier = queue.last;
  const turn = Promise.withResolvers<void>();
  queue.last = Promise.all([earlier, turn.promise]).then(() => undefined);
  try {
    while (!(await pause(RETRY_MS, signal, earlier))) explain();
    return await work(admit);
  } finally {
    turn.resolve();
  }
}

/** Throws unless waiting can help. */
function obstacleIn(kubectl: Kubectl, result: RunResult, beside?: Pod): string {
  const refusal = lastLines(result.stderr, 1).replace(/^Error from server \(\w+\): /, "");
  if (CONFLICT.test(refusal)) return "its quota is being counted";
  const [, quota, requested = "", used, limited = ""] = QUOTA.exec(refusal) ?? [];
  if (quota && fitsWithin(requested, limited, beside))
    return `the quota ${quota} allows ${limited}, and ${used} is in use`;
  if (!/is forbidden: (?!User)|is invalid/.test(refusal)) throw kubectl.failure(["apply"], result);
  const isAboutSize = /quota|m(ax|in)imum \w+ usage/.test(refusal);
  const subject = beside ? "the second pod that proves the lock" : "the pod";
  throw new PatchlabError(`The cluster refuses ${subject}\n${refusal}`, {
    hints: [isAboutSize ? "Give --memory and --cpus that the namespace allows" : `Check ${SETTINGS_PLACE}`],
  });
}

/** Each is a list such as `limits.memory=2Gi,pods=1`. */
export function fitsWithin(requested: string, limited: string, beside?: Pod): boolean {
  const limits = amountsIn(limited);
  return [...amountsIn(requested)].every(
    ([name, amount]) => amount + (beside ? shareOf(beside, name) : 0) <= (limits.get(name) ?? Number.POSITIVE_INFINITY),
  );
}

/** `name` is a quota's, such as `count/pods` or `limits.cpu`. */
function shareOf({ spec }: Pod, name: string): number {
  const resource = name.replace(/^(limits\.|requests\.|count\/)/, "");
  if (resource === "pods") return 1;
  return spec.containers.reduce((sum, { resources }) => sum + amountOf(resources.requests[resource] ?? "0"), 0);
}

function amountsIn(list: string): Map<string, number> {
  const pairs = list.split(",").map((pair) => pair.split("="));
  return new Map(pairs.map(([name = "", quantity = ""]) => [name, amountOf(quantity)]));
}

function amountOf(quantity: string): number {
  return Number.parseFloat(quantity) * (UNITS[/[A-Za-z]*$/.exec(quantity)?.[0] ?? ""] ?? 1);
}

/** Returns whether `until` has ended the pause. Throws once `signal` aborts. */
async function pause(ms: number, signal?: AbortSignal, until?: Promise<unknown>): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const timeUp = (): void => resolve(false);
  const timer = setTimeout(timeUp, ms);
  signal?.addEventListener("abort", timeUp);
  void until?.then(() => resolve(true));
  const hasEnded = await promise;
  clearTimeout(timer);
  signal?.removeEventListener("abort", timeUp);
  signal?.throwIfAborted();
  return hasEnded;
}
