// Downloads the toolchains and packages of the toolchain tests, each with its own client, as the tests have no network.

import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { terminalEvents } from "../../../src/cli/output/events.ts";
import { PatchlabError } from "../../../src/support/errors.ts";
import { contentHash } from "../../../src/support/hash.ts";
import { lock } from "../../../src/support/lock.ts";
import { run } from "../../../src/support/process.ts";
import { CACHE } from "../cache.ts";
import { condaFolder, installFromConda } from "../conda.ts";
import { requirePrograms } from "../packages.ts";
import { MAVEN_PROJECT } from "./maven-project.ts";
import { GO, PYTHON, STAND_INS } from "./stand-ins.ts";

export const GO_MODULE = { path: "github.com/google/uuid", version: "v1.6.0" };
const NPM = ["is-number@7.0.0", "pnpm@8.15.9", "@yarnpkg/cli-dist@4.5.0", "@devcontainers/cli@0.92.0"];
const PYPI = ["uv==0.8.22", "poetry==2.1.4", "pytest==8.4.2", "colorama==0.4.6", "flit_core==3.12.0"];

/** Has a folder for each registry. */
export const PACKAGES = join(
  CACHE,
  `packages-${contentHash([NPM, PYPI, GO_MODULE, MAVEN_PROJECT, STAND_INS.map(({ conda }) => conda)])}`,
);
const FINISHED = join(PACKAGES, "complete");

export function hasToolchains(): boolean {
  return existsSync(FINISHED);
}

export async function downloadToolchains(): Promise<void> {
  if (process.platform !== "linux") throw new PatchlabError("they run on Linux only");
  using _held = await lock(`${PACKAGES}.lock`);
  if (hasToolchains()) return;
  await requirePrograms({ npm: "npm", mvn: "maven" });
  await rm(PACKAGES, { recursive: true, force: true });
  await terminalEvents.step("Downloading the toolchains and their packages (once)", () =>
    Promise.all([downloadNpm(), downloadMaven(), downloadWithConda()]),
  );
  await Bun.write(FINISHED, "");
}

async function downloadNpm(): Promise<void> {
  const cwd = join(PACKAGES, "npm");
  await mkdir(cwd, { recursive: true });
  await run(["npm", "pack", ...NPM], { cwd });
  // For the host, which writes the lockfiles.
  for await (const file of new Bun.Glob("*.tgz").scan(cwd)) {
    const folder = join(cwd, file.replace(/-[\d.]+\.tgz$/, ""));
    await mkdir(folder);
    await run(["tar", "-xzf", file, "--strip-components=1", "-C", folder], { cwd });
  }
}

/** By this machine's Maven, which knows its certificates. */
async function downloadMaven(): Promise<void> {
  const cwd = join(PACKAGES, "maven-project");
  for (const [path, text] of Object.entries(MAVEN_PROJECT)) await Bun.write(join(cwd, path), text);
  await run(["mvn", "--batch-mode", "--quiet", `-Dmaven.repo.local=${join(PACKAGES, "maven")}`, "test"], { cwd });
}

async function downloadWithConda(): Promise<void> {
  for (const { conda } of STAND_INS) await installFromConda(conda);
  const pip = [join(condaFolder(PYTHON.conda), "python3"), "-m", "pip", "--quiet"];
  const wheels = join(PACKAGES, "pypi");
  await run([...pip, "download", "--only-binary=:all:", `--dest=${wheels}`, ...PYPI]);
  await run([...pip, "install", "--no-index", `--find-links=${wheels}`, `--target=${join(PACKAGES, "uv")}`, "uv"]);
  await run([join(condaFolder(GO.conda), "go"), "mod", "download", `${GO_MODULE.path}@${GO_MODULE.version}`], {
    cwd: PACKAGES,
    env: { GOMODCACHE: join(PACKAGES, "go"), GOFLAGS: "-modcacherw", GOROOT: undefined },
  });
}
