// The Pythons, libraries and programs that the examples run with.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { terminalEvents } from "../../src/cli/output/events.ts";
import { run } from "../../src/support/process.ts";
import { CACHE } from "../environment/cache.ts";
import { condaPrefix, installFromConda } from "../environment/conda.ts";

export const OLDEST_PYTHON = "3.13";
const NEWEST_PYTHON = "3.15";

/** Every library is at its last release before this day. Move it on to try the examples on newer ones. */
const RELEASED_BEFORE = "2026-12-27";
const LIBRARIES = [
  "aiosqlite",
  "alembic",
  "argon2-cffi",
  "fastapi",
  "httpx",
  "httpx2",
  "hypothesis",
  "mypy",
  "pydantic-settings",
  "pyjwt",
  "pytest",
  "pytest-asyncio",
  "ruff",
  "sqlalchemy[asyncio]",
  "syrupy",
  "uv",
];

export const HOME = join(CACHE, "python-examples");

/** Returns the variables that put all of it on PATH. The caller holds the lock on `HOME`. */
export async function installToolchain(): Promise<Record<string, string>> {
  const python = await installPython(NEWEST_PYTHON);
  const linters = await installFromConda({
    name: "actionlint-1.7.12",
    packages: ["actionlint=1.7.12", "shellcheck=0.11.0"],
    programs: ["actionlint", "shellcheck"],
  });
  const libraries = join(HOME, `libraries-${Bun.hash([python, RELEASED_BEFORE, ...LIBRARIES].join()).toString(36)}`);
  const cutOff = `${RELEASED_BEFORE}T00:00:00Z`;
  const finished = join(libraries, "complete");
  if (!existsSync(finished)) {
    await terminalEvents.step("Installing the examples' libraries", async () => {
      await rm(libraries, { recursive: true, force: true });
      await run([python, "-m", "venv", libraries]);
      await run([join(libraries, "bin/pip"), "install", `--uploaded-prior-to=${cutOff}`, ...LIBRARIES]);
      await Bun.write(finished, "");
    });
  }
  return {
    PATH: [join(libraries, "bin"), linters, process.env.PATH].join(delimiter),
    PIP_UPLOADED_PRIOR_TO: cutOff,
    UV_EXCLUDE_NEWER: cutOff,
    UV_PYTHON: python,
    UV_CACHE_DIR: join(HOME, "uv"),
    MYPY_CACHE_DIR: join(HOME, "mypy"),
    PYTHONPYCACHEPREFIX: join(HOME, "bytecode"),
  };
}

/** Returns the interpreter. */
export async function installPython(version: string): Promise<string> {
  const order = { name: `cpython-${version}`, packages: [`python=${version}`], programs: [] };
  await installFromConda(order);
  return join(condaPrefix(order), "bin/python");
}
