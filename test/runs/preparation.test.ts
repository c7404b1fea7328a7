import { expect, test } from "bun:test";
import { once } from "node:events";
import { log } from "../../src/cli/output/log.ts";
import type { Plan } from "../../src/runs/request.ts";
import { Run } from "../../src/runs/run.ts";
import type { OpenRequest } from "../../src/sandbox/resume.ts";

test("a sandbox that never gets ready ends the run as timed out", async () => {
  const rules = { attempts: 1, caps: {}, preparationMs: 1 };
  const plan = { rules, candidates: [{}], signal: new AbortController().signal } as unknown as Plan;
  const open = async ({ signal }: OpenRequest) => {
    await once(signal, "abort");
    throw signal.reason;
  };
  const { report } = await new Run(plan, { isNew: true, open }, { ...log, raw: log.info }).finish();
  expect(report).toMatchObject({ status: "timed out", exitCode: 124, error: "The sandbox was not ready after 1ms" });
});
