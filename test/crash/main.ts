// The crash test. `scripts/crash.ts` starts it with a number of crashes, a seed, and perhaps a scenario's name.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { messageOf } from "../../src/support/errors.ts";
import type { Fault } from "../helpers/local/fault.ts";
import { faultVariables } from "../helpers/local/fault.ts";
import { type Files, leftovers } from "./observe.ts";
import { SCENARIOS, type Scenario } from "./scenarios.ts";
import { Stage } from "./stage.ts";

const SCENARIOS_AT_ONCE = 2;

/** What an undisturbed run does. */
interface Reference {
  readonly steps: readonly string[];
  readonly before: Files;
  readonly after: Files;
  readonly outcome: unknown;
}

const [total = 0, seed = 0] = process.argv.slice(2, 4).map(Number);
const chosen = SCENARIOS.filter(({ name }) => name.startsWith(process.argv.slice(4).join(" ")));
const totals = { crashes: 0, violations: 0 };
const queue = chosen.entries();
await Promise.all(
  Array.from({ length: SCENARIOS_AT_ONCE }, async () => {
    for (const [index, scenario] of queue)
      await play(scenario, Math.ceil((total - index) / chosen.length), seed + index);
  }),
);
console.log(`${totals.crashes} crashes, ${totals.violations} violations`);
process.exitCode = totals.violations === 0 ? 0 : 1;

async function play(scenario: Scenario, count: number, seed: number): Promise<void> {
  if (count <= 0) return;
  await using stage = await Stage.set(scenario.prepare);
  const reference = await runUndisturbed(stage, scenario);
  for (const fault of chooseFaults(stage, reference.steps, count, seed)) {
    totals.crashes++;
    await crash(stage, scenario, reference, fault).catch((error) => {
      totals.violations++;
      const step = reference.steps[Number(fault.step)]?.replaceAll(/ -c \S+/g, "");
      console.log(
        `VIOLATION in ${scenario.name}: ${JSON.stringify(fault)}\n  at ${step}\n${messageOf(error).slice(0, 3000)}\n`,
      );
    });
  }
  console.log(`${scenario.name}: ${count} crashes in ${reference.steps.length} steps`);
}

async function runUndisturbed(stage: Stage, scenario: Scenario): Promise<Reference> {
  const { user } = stage;
  await stage.reset();
  const before = scenario.files(user);
  const LOCAL_STEPS = join(user.root, "steps");
  const { exitCode, stderr } = await user.run([user.binary, ...scenario.command], { env: { LOCAL_STEPS } });
  assert.equal(exitCode, scenario.exitCode ?? 0, stderr);
  const steps = user.read(LOCAL_STEPS).trim().split("\n");
  return { steps, before, after: scenario.files(user), outcome: await scenario.outcome(user) };
}

/** Every step comes once before any comes again. In each round, those that write come first. */
function chooseFaults({ disks }: Stage, steps: readonly string[], count: number, seed: number): Fault[] {
  const writes = (step: number): number =>
    Number(/Writing|Removing|update-|index-pack|checkout-index/.test(steps[step] ?? ""));
  const order = fc.shuffledSubarray([...steps.keys()], { minLength: steps.length });
  const rounds = fc.sample(order, { seed, numRuns: Math.ceil(count / steps.length), unbiased: true });
  const kinds = fc.constantFrom<Omit<Fault, "step">>(
    { kind: "kill" },
    { kind: "kill with children" },
    { kind: "Ctrl-C" },
    ...disks.map((disk) => ({ kind: "full disk" as const, filler: join(disk, "filler") })),
  );
  const delays = fc.constantFrom(0, 0, 1, 2, 4);
  const places = rounds.flatMap((round) => round.toSorted((a, b) => writes(b) - writes(a)));
  return fc
    .sample(fc.tuple(kinds, delays), { seed, numRuns: count, unbiased: true })
    .map(([kind, delayMs], index) => ({ ...kind, delayMs, step: places[index] ?? 0 }));
}

async function crash(stage: Stage, scenario: Scenario, reference: Reference, fault: Fault): Promise<void> {
  const { user } = stage;
  await stage.reset();
  const { stderr } = await user.run([user.binary, ...scenario.command], { env: faultVariables(fault) });
  if (fault.filler) rmSync(fault.filler, { force: true });
  assert.doesNotMatch(stderr, /^\s+at .*:\d+:\d+/m, `A stack trace:\n${stderr}`);

  const { before, after } = reference;
  const now = scenario.files(user);
  for (const path of Object.keys({ ...before, ...after }))
    assert([before[path], after[path]].includes(now[path]), `${path} is neither as before nor as after`);

  await scenario.carryOn(user);
  assert.deepEqual(await scenario.outcome(user), reference.outcome);
  await user.succeed("gc", "--older-than=0", "--force");
  assert.deepEqual(await leftovers(user), []);
  await user.git("fsck", "--connectivity-only");
}
