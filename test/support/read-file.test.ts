import { expect, test } from "bun:test";
import { join } from "node:path";
import { parseTurns } from "../../src/handoff/turns.ts";
import { readConfigFile } from "../../src/opencode/config-file.ts";
import { parseConfig } from "../../src/opencode/config-text.ts";
import { readText } from "../../src/support/files.ts";
import { FILE_LIMITS, readWhole } from "../../src/support/read-file.ts";
import { User } from "../helpers/user.ts";

test("a large file, a device and a pipe are refused, and the null device is empty", async () => {
  using user = new User();
  await user.must(["sh", "-c", "mkfifo pipe && dd if=/dev/null of=large bs=1024 seek=1048576"]);
  const [pipe, large] = [join(user.project, "pipe"), join(user.project, "large")];
  await expect(readText(large)).rejects.toThrow(`${large} is larger than 64 MiB`);
  await expect(readConfigFile(large)).rejects.toThrow("is larger than 4 MiB");
  for (const path of [pipe, "/dev/zero"]) await expect(readText(path)).rejects.toThrow("a device, a pipe");
  expect(await readText("/dev/null")).toBe("");
});

test.if(process.platform === "linux")("the limit holds for a file that gives no size", () => {
  expect(() => readWhole("/proc/self/smaps", 1024)).toThrow("is larger than 1 KiB");
});

test("a config's text has its limit wherever it comes from", () => {
  const text = `{}${" ".repeat(FILE_LIMITS.toolConfig)}`;
  expect(() => parseConfig({ path: "opencode.json", text })).toThrow("opencode.json is larger than 4 MiB");
});

test("a turn log of countless empty entries is damaged", () => {
  const log = (count: number) => JSON.stringify(Array(count).fill({}));
  expect(parseTurns(log(1000))).toHaveLength(1000);
  expect(parseTurns(log(100_000))?.length).toBeUndefined();
});
