import { readFileSync } from "node:fs";
import { log } from "../../src/cli/output/log.ts";
import { messageOf } from "../../src/support/errors.ts";
import { commandFailure, finish, type RunOptions, start } from "../../src/support/process.ts";

/** One way to do a piece of work. Only `work` is timed. */
export interface Contender {
  before?(): Promise<unknown>;
  work(): Promise<unknown>;
  after?(): Promise<unknown>;
}

export interface Row {
  readonly work: string;
  readonly measured: string;
  /** The figure that the target bounds. Peers have none. */
  readonly score?: { readonly value: number; readonly unit: string; readonly target: Target };
}

/** Lower is better, unless `aim` is above `must`. */
export interface Target {
  readonly must: number;
  readonly aim?: number;
}

/** The median seconds of each. They take turns, so that a busy moment of the machine falls on all alike. */
export async function race<Name extends string>(
  rounds: number,
  contenders: Readonly<Record<Name, Contender>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<Contender>(contenders).map(([name, one]) => ({ name, one, times: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { one, times } of entries) {
      await one.before?.();
      const started = performance.now();
      await one.work();
      times.push((performance.now() - started) / 1000);
      await one.after?.();
    }
  }
  for (const { name, times } of entries) log.debug(`${name}: ${times.map(duration).join(", ")}`);
  const medians = entries.map(({ name, times }) => [name, times.sort((a, b) => a - b)[Math.floor(rounds / 2)]]);
  return Object.fromEntries(medians);
}

export function duration(seconds: number): string {
  return seconds < 1 ? `${Number((seconds * 1000).toPrecision(3))} ms` : `${seconds.toPrecision(3)} s`;
}

export function ratioRow(work: string, seconds: number, against: number, unit: string, target: Target): Row {
  const measured = `${duration(seconds)} against ${duration(against)}`;
  return { work, measured, score: { value: seconds / against, unit: `× ${unit}`, target } };
}

/** A peer that fails costs its own row, and no other. */
export async function peerRow(name: string, peer: Contender, floor: Contender, rounds: number): Promise<Row> {
  const measured = await race(rounds, { floor, peer }).then(
    (times) =>
      `${duration(times.peer)} against ${duration(times.floor)}: ${(times.peer / times.floor).toFixed(2)} × floor`,
    (error) => `failed: ${messageOf(error).split("\n")[0]}`,
  );
  return { work: `↳ ${name}`, measured };
}

export function memoryRow(work: string, megabytes: number, must: number): Row {
  return { work, measured: "peak resident set", score: { value: megabytes, unit: "MB", target: { must } } };
}

/** The most memory that a live process has held, without its children. */
export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
}

export async function runForPeak(argv: readonly string[], options: RunOptions): Promise<number> {
  const child = start(argv, options);
  let peak = 0;
  const timer = setInterval(() => {
    if (child.exitCode === null) peak = Math.max(peak, peakMegabytes(child.pid));
  }, 5);
  const result = await finish(child).finally(() => clearInterval(timer));
  if (result.exitCode !== 0) throw commandFailure(argv, result);
  return peak;
}
