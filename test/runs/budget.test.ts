import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseDollars, parseDuration, parseTokens } from "../../src/cli/flags/values.ts";
import { Budget, total, UNKNOWN_SPENDING } from "../../src/runs/budget.ts";
import { formatCost } from "../../src/runs/report/wording.ts";
import { Watchdog } from "../../src/runs/watchdog.ts";
import { formatDuration } from "../../src/support/text.ts";

test("an unknown cost never becomes zero, nor a known one unknown", () => {
  const [priced, unpriced] = [
    { tokens: 5, cost: 0.1 },
    { tokens: 7, cost: null },
  ];
  expect(total([])).toEqual(UNKNOWN_SPENDING);
  expect(total([priced, unpriced])).toEqual({ tokens: 12, cost: null });
  expect(total([priced, priced, priced, UNKNOWN_SPENDING])).toEqual({ tokens: 15, cost: 0.3 });
  expect([null, 0, 0.00001, 0.25, 12].map(formatCost)).toEqual(["unknown", "$0.00", "<$0.0001", "$0.2500", "$12.00"]);
});

test("each turn is allowed what the earlier ones left", () => {
  const budget = new Budget({ tokens: 100, cost: 0.3 }, []);
  budget.add({ tokens: 40, cost: 0.1 });
  expect(budget).toMatchObject({ allowance: { tokens: 60, cost: 0.2 }, isSpent: false });
  budget.add({ tokens: 40, cost: 0.2 });
  expect([budget.isSpent, budget.isOverspent, budget.describeCap()]).toEqual([true, false, "--max-cost 0.3"]);
  budget.add({ tokens: 40, cost: 0 });
  expect([budget.isOverspent, budget.describeCap()]).toEqual([true, "--max-tokens 100"]);
});

test("a provider gets two minutes from its first failure, and anew after each answer", () => {
  using watchdog = new Watchdog("The agent", undefined);
  const retry = { kind: "retry", message: "Slow down", delayMs: 10_000 } as const;
  watchdog.observe(retry, 0);
  watchdog.observe({ kind: "usage", tokens: 1, cost: null }, 100_000);
  watchdog.observe(retry, 200_000);
  watchdog.observe(retry, 310_000);
  expect(watchdog.signal.aborted).toBe(false);
  watchdog.observe(retry, 311_000);
  expect([watchdog.signal.aborted, watchdog.alarm?.message]).toEqual([true, expect.stringContaining("Slow down")]);
});

test("caps are read as they are written, or refused", () => {
  expect(["7", "50k", "1.5M"].map((text) => parseTokens("--max-tokens", text))).toEqual([7, 50_000, 1_500_000]);
  expect(["2", ".5", "0.05"].map((text) => parseDollars("--max-cost", text))).toEqual([2, 0.5, 0.05]);
  for (const text of ["", "0", "-1", "1e3", "1,000", "NaN", "Infinity", "0x10", "9".repeat(400)]) {
    expect(() => parseTokens("--max-tokens", text)).toThrow("--max-tokens takes");
    expect(() => parseDollars("--max-cost", text)).toThrow("--max-cost takes");
  }
});

test("a duration that we print can be typed back", () => {
  const roundTrip = (seconds: number) => parseDuration("--timeout", formatDuration(seconds * 1000)) === seconds * 1000;
  fc.assert(fc.property(fc.integer({ min: 1, max: 2_000_000 }), roundTrip), { seed: 9 });
});
