import { expect, test } from "bun:test";
import { tryRun } from "../../src/support/process.ts";

test("after a kill, Ctrl-C or a full disk, the next command works and nothing is lost", async () => {
  const { exitCode, stdout, stderr } = await tryRun([process.execPath, "scripts/crash.ts", "26"], {
    env: { CRASH_BINARY_IS_BUILT: "1" },
  });
  expect(stdout.toString() + stderr).toContain("\n26 crashes, 0 violations\n");
  expect(exitCode).toBe(0);
});
