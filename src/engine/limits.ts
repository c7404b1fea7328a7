import * as v from "valibot";
import type { Events } from "../support/events.ts";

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

export interface Capacity {
  readonly memory: number;
  /** The limit for a user who sets none. Without this, it is most of `memory`. */
  readonly defaultMemory?: number;
  readonly cpus: number;
  readonly enforces: Readonly<Record<keyof Limits, boolean>>;
}

export interface RequestedLimits {
  readonly user: Partial<Limits>;
  readonly repositories: readonly Partial<Limits>[];
}

/** The user's limits, else the defaults for this engine, tightened by each repository. */
export function decideLimits(capacity: Capacity, { user, repositories }: RequestedLimits, events: Events): Limits {
  const decide = (name: keyof Limits, byDefault: number): number => {
    const isEnforced = capacity.enforces[name];
    const asked = [user[name], ...repositories.map((limits) => limits[name])];
    if (!isEnforced && asked.some(Boolean)) events.warn(`This engine cannot enforce a limit on ${name}`);
    const bounds = [user[name] ?? byDefault, ...asked].filter((value): value is number => Boolean(value));
    return isEnforced && bounds.length > 0 ? Math.min(...bounds) : 0;
  };
  return {
    memory: decide("memory", capacity.defaultMemory ?? Math.floor(capacity.memory * 0.75)),
    cpus: Math.min(capacity.cpus, decide("cpus", 0)),
    pids: decide("pids", DEFAULT_PIDS),
    // A weight is a share, and the engine's own is 500: a repository may only lower that.
    blkioWeight: decide("blkioWeight", repositories.some(({ blkioWeight }) => blkioWeight) ? 500 : 0),
  };
}
