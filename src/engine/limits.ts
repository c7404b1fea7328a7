import * as v from "valibot";
import { log } from "../cli/output/log.ts";
import { parseJson } from "../support/json.ts";
import type { Engine } from "./docker/command.ts";

/** Memory is in bytes. 0 means unlimited. */
export const Limits = v.object({ memory: v.number(), cpus: v.number(), pids: v.number(), blkioWeight: v.number() });
export type Limits = v.InferOutput<typeof Limits>;

const UNITS = "bkmgt";
const SMALLEST_MEMORY = 6 * 1024 ** 2;
const DEFAULT_PIDS = 1024;

const numberWhere = (isValid: (value: number) => boolean, message: string): v.GenericSchema<unknown, number> =>
  v.pipe(
    v.union([v.number(), v.pipe(v.string(), v.decimal(message), v.transform(Number))], message),
    v.check(isValid, message),
  );

/** Each limit as people write it, in a flag or a file. */
export const LIMIT_VALUES = {
  memory: v.pipe(
    v.unknown(),
    v.transform((value) => {
      const [, amount, unit = "b"] =
        /^(\d+(?:\.\d+)?) ?(?:([kmgt])(?:i?b)?|b)?$/.exec(String(value).toLowerCase()) ?? [];
      return Math.floor(Number(amount) * 1024 ** UNITS.indexOf(unit));
    }),
    v.check(
      (bytes) => bytes === 0 || bytes >= SMALLEST_MEMORY,
      "expected a size of at least 6m, such as 4g, or 0 for no limit",
    ),
  ),
  cpus: numberWhere((cpus) => cpus === 0 || cpus >= 0.01, "expected a number of cores, such as 1.5, or 0 for no limit"),
  pids: numberWhere((pids) => Number.isInteger(pids) && pids >= 0, "expected a whole number, or 0 for no limit"),
  blkioWeight: numberWhere(
    (weight) => Number.isInteger(weight) && (weight === 0 || (weight >= 10 && weight <= 1000)),
    "expected a weight from 10 to 1000, or 0 for none",
  ),
} as const;

const Capacity = v.object({
  MemTotal: v.number(),
  NCPU: v.number(),
  MemoryLimit: v.optional(v.boolean(), true),
  CpuCfsQuota: v.optional(v.boolean(), true),
  PidsLimit: v.optional(v.boolean(), true),
});
export type Capacity = v.InferOutput<typeof Capacity>;

export async function readCapacity(engine: Engine): Promise<Capacity> {
  const args = ["info", "--format", "{{json .}}"];
  const result = await engine.attempt(args);
  const capacity =
    result.exitCode === 0 ? parseJson(Capacity, result.stdout.toString(), "Docker's description of itself") : undefined;
  if (capacity?.NCPU) return capacity;
  // `info` succeeds without an engine, so another command has to say what is wrong.
  await engine.text(["version"]);
  throw engine.failure(args, result);
}

/** The user's wishes, else the defaults for this engine, tightened by each repository. */
export function decideLimits(
  capacity: Capacity,
  user: Partial<Limits>,
  repositories: readonly Partial<Limits>[],
): Limits {
  const decide = (name: keyof Limits, byDefault: number, isEnforced = true): number => {
    const asked = [user[name], ...repositories.map((limits) => limits[name])];
    if (!isEnforced && asked.some(Boolean)) log.warn(`This engine cannot enforce a limit on ${name}`);
    const bounds = [user[name] ?? byDefault, ...asked].filter((value): value is number => Boolean(value));
    return isEnforced && bounds.length > 0 ? Math.min(...bounds) : 0;
  };
  return {
    memory: decide("memory", Math.floor(capacity.MemTotal * 0.75), capacity.MemoryLimit),
    cpus: Math.min(capacity.NCPU, decide("cpus", 0, capacity.CpuCfsQuota)),
    pids: decide("pids", DEFAULT_PIDS, capacity.PidsLimit),
    // A weight is a share, and the engine's own is 500: a repository may only lower that.
    blkioWeight: decide("blkioWeight", repositories.some(({ blkioWeight }) => blkioWeight) ? 500 : 0),
  };
}

export function limitFlags({ memory, cpus, pids, blkioWeight }: Limits): string[] {
  // Without the same limit on swap, a runaway process would crawl on instead of ending.
  const values = { memory, "memory-swap": memory, cpus, "pids-limit": pids, "blkio-weight": blkioWeight };
  return Object.entries(values).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
}
