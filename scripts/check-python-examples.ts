// Runs and type-checks every Python example of the packs, with the real libraries.

import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { terminalEvents } from "../src/cli/output/events.ts";
import { log, print } from "../src/cli/output/log.ts";
import { PatchlabError } from "../src/support/errors.ts";
import { lock } from "../src/support/lock.ts";
import { run, tryRun } from "../src/support/process.ts";
import { plural } from "../src/support/text.ts";
import { CACHE } from "./environment/cache.ts";

const ASSETS = join(import.meta.dir, "../src/assets/packs");
const EXAMPLE_TIMEOUT_MS = 120_000;
const PACKAGES = [
  "python=3.13",
  "aiosqlite=0.22",
  "alembic=1.18",
  "argon2-cffi=25.1",
  "fastapi-core=0.136",
  "greenlet=3",
  "httpx=0.28",
  "hypothesis=6",
  "mypy=1.20",
  "pydantic=2.13",
  "pydantic-settings=2",
  "pyjwt=2",
  "pytest=8.4",
  "pytest-asyncio=1.4",
  "sqlalchemy=2.1",
  "syrupy=5.1",
];

interface Example {
  /** The Markdown file and the line of the opening fence. */
  readonly origin: string;
  readonly fileName: string;
  readonly code: string;
}

async function checkExamples(folder: string): Promise<boolean> {
  const examples = await findExamples(folder);
  if (examples.length === 0) throw new PatchlabError(`No Python examples in ${folder}`);
  const python = await installPython();
  const scratch = await mkdtemp(join(tmpdir(), "patchlab-examples-"));
  const passes = async (label: string, args: readonly string[]): Promise<boolean> => {
    const options = { cwd: scratch, signal: AbortSignal.timeout(EXAMPLE_TIMEOUT_MS) };
    const { exitCode, stdout, stderr } = await tryRun([python, "-I", ...args], options);
    print(exitCode === 0 ? `ok      ${label}` : `FAILED  ${label}\n${stdout}${stderr}`);
    return exitCode === 0;
  };
  try {
    const results: boolean[] = [];
    for (const example of examples) {
      await Bun.write(join(scratch, example.fileName), example.code);
      results.push(await passes(example.origin, argumentsFor(example)));
    }
    const cache = `--cache-dir=${join(CACHE, "mypy")}`;
    results.push(await passes("mypy --strict", ["-m", "mypy", "--strict", cache, "."]));
    print(`${plural(examples.length, "example")}, ${plural(results.filter((ok) => !ok).length, "failure")}`);
    return results.every(Boolean);
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** Warnings are errors, so that an example fails as soon as its API is deprecated. */
function argumentsFor({ code, fileName }: Example): string[] {
  if (!/^(async )?def test_|^Test\w+ = /m.test(code)) return ["-W", "error", fileName];
  return ["-m", "pytest", "-q", "-W", "error", "--snapshot-update", fileName];
}

async function findExamples(folder: string): Promise<Example[]> {
  const examples: Example[] = [];
  for (const path of (await Array.fromAsync(new Bun.Glob("**/*.md").scan(folder))).sort()) {
    const text = await Bun.file(join(folder, path)).text();
    for (const { index, 1: code = "" } of text.matchAll(/^```py(?:thon)?\n(.*?)^```$/gms)) {
      const origin = `${path}:${text.slice(0, index).split("\n").length}`;
      examples.push({ origin, fileName: `${origin.replace(/\W/g, "_")}.py`, code });
    }
  }
  return examples;
}

async function installPython(): Promise<string> {
  const prefix = join(CACHE, `python-${Bun.hash(PACKAGES.join()).toString(36)}`);
  const finished = join(prefix, ".complete");
  using _held = await lock(`${prefix}.lock`);
  if (!existsSync(finished)) {
    await rm(prefix, { recursive: true, force: true });
    const source = ["--override-channels", "--channel", "conda-forge"];
    await terminalEvents.step("Installing Python 3.13 and the libraries with micromamba", () =>
      run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, ...source, ...PACKAGES]),
    );
    await Bun.write(finished, "");
  }
  return join(prefix, "bin/python");
}

try {
  process.exitCode = (await checkExamples(process.argv[2] ?? ASSETS)) ? 0 : 1;
} catch (error) {
  if (!(error instanceof PatchlabError)) throw error;
  log.error([error.message, ...error.hints].join("\n"));
  process.exitCode = error.exitCode;
}
