import { expect, test } from "bun:test";
import { once } from "node:events";
import { reportOfFailure } from "../../src/runs/report/report.ts";
import { preparationSignal } from "../../src/runs/request.ts";

test("a sandbox that never gets ready ends the run as timed out", async () => {
  const signal = preparationSignal({ attempts: 1, caps: {}, preparationMs: 1 }, new AbortController().signal);
  await once(signal, "abort");
  const report = reportOfFailure(signal.reason);
  expect(report).toMatchObject({ status: "timed out", exitCode: 124, error: "The sandbox was not ready after 1ms" });
});
