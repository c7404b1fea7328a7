// Runs the tests, or those that the arguments select, and ends with one line of totals.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readText } from "../src/support/files.ts";
import { CACHE } from "./environment/cache.ts";
import { runInEnvironment } from "./environment/index.ts";

const TEST_TIMEOUT_MS = 240_000;
/** One file works while the other waits for Docker. */
const FILES_AT_ONCE = 2;

const scratch = await mkdtemp(join(tmpdir(), "patchlab-test-"));
const report = join(scratch, "report.xml");
const flags = [
  `--parallel=${FILES_AT_ONCE}`,
  `--timeout=${TEST_TIMEOUT_MS}`,
  "--reporter=junit",
  `--reporter-outfile=${report}`,
];
const exitCode = await runInEnvironment([process.execPath, "test", ...flags, ...process.argv.slice(2)], {
  HOME: scratch,
  TMPDIR: scratch,
  PATCHLAB_TEST_CACHE: CACHE,
  PATCHLAB_HOME: undefined,
  XDG_CONFIG_HOME: undefined,
  XDG_DATA_HOME: undefined,
});

const totals = /<testsuites [^>]*>/.exec((await readText(report)) ?? "")?.[0] ?? "";
const count = (name: string): number => Number(new RegExp(` ${name}="(\\d+)"`).exec(totals)?.[1] ?? 0);
// A crash, or a file that fails to load, is a failure that no test reports.
const failed = Math.max(count("failures"), exitCode === 0 ? 0 : 1);
await rm(scratch, { recursive: true, force: true });
console.log(`${count("tests") - count("failures") - count("skipped")} passed, ${failed} failed`);
process.exitCode = exitCode;
