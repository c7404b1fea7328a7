// Runs the packs' examples with real Pythons, libraries and tools. docs/packs.md says what each kind of block gets.
// An argument keeps only the checks whose label holds it.

import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { parse } from "yaml";
import { log, print } from "../src/cli/output/log.ts";
import { PatchlabError } from "../src/support/errors.ts";
import { lock } from "../src/support/lock.ts";
import { tryRun } from "../src/support/process.ts";
import { plural } from "../src/support/text.ts";
import { type Block, findBlocks, nameOf } from "./python-examples/blocks.ts";
import { HOME, installPython, installToolchain, OLDEST_PYTHON } from "./python-examples/toolchain.ts";

const ASSETS = join(import.meta.dir, "../src/assets/packs");
/** Always the same path, on which the caches of mypy and of bytecode depend. */
const SCRATCH = join(HOME, "scratch");
const PROJECT = join(SCRATCH, "project");
const TIMEOUT_MS = 300_000;
/** The tag that the sample project's release workflow would run for. */
const WORKFLOW_VARIABLES = { GITHUB_REF_NAME: "v0.1.0" };

/** pytest-asyncio warns without it. */
const LOOP_SCOPE = "asyncio_default_fixture_loop_scope=function";

const Workflow = v.object({
  jobs: v.record(v.string(), v.object({ steps: v.optional(v.array(v.object({ run: v.optional(v.string()) })), []) })),
});

interface Check {
  readonly label: string;
  readonly folder: string;
  readonly argv: readonly string[];
}

async function checkExamples(folder: string, filter: string): Promise<boolean> {
  const blocks = await findBlocks(folder);
  await mkdir(HOME, { recursive: true });
  using _held = await lock(`${HOME}.lock`);
  const env = { ...process.env, ...(await installToolchain()), ...WORKFLOW_VARIABLES };
  await rm(SCRATCH, { recursive: true, force: true });
  const queues = [await projectChecks(blocks), [...(await pythonChecks(blocks)), ...(await otherChecks(blocks))]];

  const results: boolean[] = [];
  const runInOrder = async (checks: readonly Check[]): Promise<void> => {
    for (const { label, folder: cwd, argv } of checks.filter(({ label }) => label.includes(filter))) {
      const { exitCode, stdout, stderr } = await tryRun(argv, { cwd, env, signal: AbortSignal.timeout(TIMEOUT_MS) });
      print(exitCode === 0 ? `ok      ${label}` : `FAILED  ${label}\n${stdout}${stderr}`);
      results.push(exitCode === 0);
    }
  };
  await Promise.all(queues.map(runInOrder));
  if (results.length === 0) throw new PatchlabError(`Nothing to check in ${folder}`);
  print(`${plural(results.length, "check")}, ${plural(results.filter((ok) => !ok).length, "failure")}`);
  return results.every(Boolean);
}

/** The sample project is locked, put through the steps of its own workflows, and then used as the pages say. */
async function projectChecks(blocks: readonly Block[]): Promise<Check[]> {
  for (const { file, code } of blocks) if (file) await Bun.write(join(PROJECT, file), code);
  const workflows = blocks.filter(({ file }) => file?.startsWith(".github/workflows/"));
  const steps = workflows.flatMap(({ origin, code }) =>
    Object.values(v.parse(Workflow, parse(code)).jobs)
      .flatMap((job) => job.steps)
      .flatMap(({ run }) => (run ? [shell(`project: ${origin}: ${run}`, PROJECT, run)] : [])),
  );
  const { first = [], later = [] } = Object.groupBy(
    blocks.filter((block) => block.in === "project"),
    ({ code }) => (/^uv lock$/m.test(code) ? "first" : "later"),
  );
  const inProject = ({ origin, code }: Block): Check => shell(`project: ${origin}`, PROJECT, code);
  const lintWorkflows = shell("project: actionlint", PROJECT, "git init --quiet && actionlint");
  return [...first.map(inProject), lintWorkflows, ...steps, ...later.map(inProject)];
}

/** Warnings are errors, so that an example fails as soon as its API is deprecated. */
async function pythonChecks(blocks: readonly Block[]): Promise<Check[]> {
  const examples = blocks.filter(({ language, file }) => language === "python" && !file);
  const checks: Check[] = [];
  for (const [version, group] of Map.groupBy(examples, ({ python }) => python ?? OLDEST_PYTHON)) {
    const folder = join(SCRATCH, `python-${version}`);
    const tests: string[] = [];
    for (const example of group) {
      const file = `${nameOf(example)}.py`;
      await Bun.write(join(folder, file), example.code);
      const python = example.python ? await installPython(example.python) : "python";
      if (!example.python && /^(async )?def test_|^Test\w+ = /m.test(example.code)) tests.push(file);
      else checks.push({ label: example.origin, folder, argv: [python, "-W", "error", file] });
    }
    if (tests.length > 0) {
      const argv = ["pytest", "-q", "-W", "error", "-o", LOOP_SCOPE, "--snapshot-update", ...tests];
      checks.push({ label: `pytest, ${plural(tests.length, "example")}`, folder, argv });
    }
    const mypy = ["mypy", "--strict", `--python-version=${version}`, `--cache-dir=${join(HOME, "mypy-examples")}`, "."];
    checks.push({ label: `mypy --strict for ${version}`, folder, argv: mypy });
  }
  return checks;
}

async function otherChecks(blocks: readonly Block[]): Promise<Check[]> {
  const checks: Check[] = [];
  for (const block of blocks.filter((block) => !block.file && !block.in)) {
    const { language, origin, code } = block;
    const folder = join(SCRATCH, nameOf(block));
    if (language === "sh") {
      await mkdir(folder, { recursive: true });
      checks.push(shell(origin, folder, code));
    } else if (language === "toml") {
      await Bun.write(join(folder, "pyproject.toml"), code);
      await Bun.write(join(folder, "tests/test_nothing.py"), "def test_nothing():\n    pass\n");
      checks.push(
        shell(origin, folder, `ruff check --extend-select RUF200; pytest -q -o ${LOOP_SCOPE} --strict-config`),
      );
    }
  }
  return checks;
}

function shell(label: string, folder: string, script: string): Check {
  return { label, folder, argv: ["bash", "-euo", "pipefail", "-c", script] };
}

try {
  process.exitCode = (await checkExamples(ASSETS, process.argv[2] ?? "")) ? 0 : 1;
} catch (error) {
  if (!(error instanceof PatchlabError)) throw error;
  log.error([error.message, ...error.hints].join("\n"));
  process.exitCode = error.exitCode;
}
