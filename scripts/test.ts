// Runs the tests, or those that the arguments select, and ends with what failed, what was not run and the totals.
// With `--fast` first, only those that need no engine and no download.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/support/errors.ts";
import { readText } from "../src/support/files.ts";
import { startAttached } from "../src/support/process.ts";
import { buildLocal } from "./build.ts";
import { MISSING_BOXES_VARIABLE, prepareBoxes } from "./environment/box.ts";
import { CACHE } from "./environment/cache.ts";
import { installFromConda } from "./environment/conda.ts";
import { installGh } from "./environment/gh.ts";
import { OLDEST_GIT } from "./environment/git.ts";
import { type Launch, withEnvironment } from "./environment/index.ts";
import { parseReport, type TestResult } from "./environment/junit.ts";
import { prepareCluster } from "./environment/kubernetes.ts";
import { NOT_RUN_VARIABLE, unlessUnavailable } from "./environment/not-run.ts";
import { reportingErrors } from "./environment/report.ts";
import { downloadToolchains } from "./environment/toolchains/downloads.ts";

const TEST_TIMEOUT_MS = 240_000;
/** One file works while the other waits for Docker. */
const FILES_AT_ONCE = 2;
/** Without an engine, tests are light and many of them wait for a timer. */
const FAST_FILES_AT_ONCE = 4;
/** With these, the longest files start first. To renew them: npm test -- --update-timings */
const TIMINGS = join(import.meta.dir, "../test/timings.json");
/** What some files need besides. The tests themselves have no network. */
const DOWNLOADS = [
  { what: "the toolchains", download: downloadToolchains, files: ["test/e2e/toolchains.test.ts"] },
  { what: "Kubernetes", download: prepareCluster, files: ["test/e2e/kubernetes.test.ts"] },
  { what: "gh", download: installGh, files: ["test/e2e/ci.test.ts", "test/policy/pull-request.test.ts"] },
] as const;
/** These are about git and need no engine. They run a second time, on the oldest git that we support. */
const GIT_TESTS = /^test\/(workspace|handoff)\//;
/** These need an engine or a download, or repeat commands many times. */
const SLOW_TESTS = ["test/e2e/**", "test/crash/**"];

const NAME_OPTION = { "test-name-pattern": { type: "string", short: "t" } } as const;

const isFast = process.argv[2] === "--fast";
const args = process.argv.slice(isFast ? 3 : 2);
const scratch = await mkdtemp(join(tmpdir(), "patchlab-test-"));
const notRunList = join(scratch, "not-run");
const totals = { passed: 0, failed: 0 };
const failures: TestResult[] = [];
process.env[NOT_RUN_VARIABLE] = notRunList;

/** Returns the files that it ran. */
async function runTests(launch: Launch, selection: readonly string[], programs: string[] = []): Promise<string[]> {
  const reportPath = join(scratch, `${crypto.randomUUID()}.xml`);
  const flags = [
    `--parallel=${isFast ? FAST_FILES_AT_ONCE : FILES_AT_ONCE}`,
    `--timeout=${TEST_TIMEOUT_MS}`,
    `--timings=${TIMINGS}`,
    "--reporter=junit",
    `--reporter-outfile=${reportPath}`,
  ];
  const env = {
    HOME: scratch,
    TMPDIR: scratch,
    PATCHLAB_TEST_CACHE: CACHE,
    PATCHLAB_HOME: undefined,
    XDG_CONFIG_HOME: undefined,
    XDG_DATA_HOME: undefined,
  };
  const exitCode = await launch([process.execPath, "test", ...flags, ...selection], env, programs);
  const report = await readText(reportPath);
  const results = report ? parseReport(report) : [];
  const failed = results.filter(({ outcome }) => outcome === "failed");
  failures.push(...failed);
  totals.passed += results.filter(({ outcome }) => outcome === "passed").length;
  // A crash of the runner is a failure that no test reports.
  totals.failed += Math.max(failed.length, exitCode === 0 ? 0 : 1);
  return [...new Set(results.filter(({ outcome }) => outcome !== "skipped").map(({ file }) => file))];
}

async function repeatOnOldestGit(launch: Launch, files: readonly string[]): Promise<void> {
  if (files.length === 0) return;
  const git = await unlessUnavailable("the oldest git", () => installFromConda(OLDEST_GIT));
  if (!git) return;
  const pattern = parseArgs({ args, options: NAME_OPTION, strict: false }).values["test-name-pattern"];
  console.log(`\nThe git tests again, with ${OLDEST_GIT.name}`);
  await runTests(launch, [...files, ...(pattern ? [`--test-name-pattern=${pattern}`] : [])], [git]);
}

function isSelected(file: string): boolean {
  const filters = parseArgs({ args, options: NAME_OPTION, strict: false }).positionals;
  return filters.length === 0 || filters.some((filter) => file.includes(filter.replace(/^\.\//, "")));
}

async function runFast(): Promise<number> {
  await buildLocal();
  const launch: Launch = (argv, env) => startAttached(argv, { env }).exited;
  await runTests(launch, [...SLOW_TESTS.map((pattern) => `--path-ignore-patterns=${pattern}`), ...args]);
  return 0;
}

async function installBoxes(): Promise<void> {
  const missing: Record<number, string> = {};
  for (const release of [12, 13] as const) {
    await prepareBoxes(release).catch((error) => Object.assign(missing, { [release]: messageOf(error) }));
  }
  process.env[MISSING_BOXES_VARIABLE] = JSON.stringify(missing);
}

async function runAll(launch: Launch): Promise<number> {
  const wanted = DOWNLOADS.filter(({ files }) => files.some(isSelected));
  await Promise.all([
    buildLocal(),
    installBoxes(),
    ...wanted.map(({ what, download }) => unlessUnavailable<unknown>(what, download)),
  ]);
  const files = await runTests(launch, args);
  await repeatOnOldestGit(
    launch,
    files.filter((file) => GIT_TESTS.test(file)),
  );
  return 0;
}

const setUpCode = await (isFast ? reportingErrors(runFast) : withEnvironment(runAll));
if (setUpCode !== 0) totals.failed++;

// Said again here, since a long log is read from its end, and CI may keep no more of it.
for (const { file, name, error } of failures) console.log(`\nFailed: ${file}: ${name}\n${error}\n`);
const notRun = new Set(((await readText(notRunList)) ?? "").split("\n").filter(Boolean));
for (const line of notRun) console.log(`Not run: ${line}`);
if (process.env.PATCHLAB_TEST_EVERYTHING === "1") totals.failed += notRun.size;
await rm(scratch, { recursive: true, force: true });
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed === 0 ? 0 : 1;
