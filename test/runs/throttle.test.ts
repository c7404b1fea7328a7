import { expect, test } from "bun:test";
import { Throttle } from "../../src/runs/batch/throttle.ts";

test("refusals halve the jobs once for each pause, pauses grow, and success wins the jobs back", () => {
  const throttle = new Throttle(8);
  const now = Date.now();
  expect(throttle.noteRefusal(30_000, now)).toBeWithin(30_000, 45_001);
  throttle.noteRefusal(undefined, now + 1000);
  expect(throttle.limit).toBe(4);
  expect(throttle.noteRefusal(undefined, now + 30_000)).toBeWithin(10_000, 15_001);
  expect(throttle.limit).toBe(2);
  for (let count = 0; count < 9; count++) throttle.noteSuccess();
  expect(throttle.limit).toBe(8);
});

test("it gives up after an hour in which nothing got through", () => {
  const throttle = new Throttle(1);
  throttle.noteRefusal(undefined, Date.now() - 3_700_000);
  expect(throttle.hasGivenUp).toBe(true);
  throttle.noteSuccess();
  expect(throttle.hasGivenUp).toBe(false);
});
