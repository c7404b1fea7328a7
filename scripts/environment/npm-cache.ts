import { existsSync } from "node:fs";
import { copyFile, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { devDependencies } from "../../package.json";
import { terminalEvents } from "../../src/cli/output/events.ts";
import { lock } from "../../src/support/lock.ts";
import { run } from "../../src/support/process.ts";
import { PROJECT } from "../build.ts";
import { CACHE } from "./cache.ts";
import { noteNotRun } from "./not-run.ts";

const HAS_NPM = Bun.which("npm") !== null;

const FOLDER = join(CACHE, "npm");
const REGISTRY_FILE = join(FOLDER, "registry");

/** Whether a test must be left out, which is then listed as not run. */
export function lacksNpm(test: string): boolean {
  if (!HAS_NPM) noteNotRun(test, "npm is not installed");
  return !HAS_NPM;
}

/** Downloads what `npm install -g` of this project needs, since the tests have no network. */
export async function fillNpmCache(): Promise<void> {
  if (!HAS_NPM) return;
  const lockfile = await Bun.file(join(PROJECT, "package-lock.json")).bytes();
  const finished = join(FOLDER, `complete-${Bun.hash(lockfile).toString(36)}`);
  using _held = await lock(`${FOLDER}.lock`);
  if (existsSync(finished)) return;
  await terminalEvents.step("Downloading the packages for the install tests", async () => {
    const cwd = join(FOLDER, "project");
    const flags = ["--ignore-scripts", `--cache=${FOLDER}`, `--prefix=${cwd}`];
    await mkdir(cwd, { recursive: true });
    // Building from git follows the lockfile. The installed package then asks for Bun without one.
    for (const name of ["package.json", "package-lock.json"]) await copyFile(join(PROJECT, name), join(cwd, name));
    await run(["npm", "ci", "--include=dev", ...flags], { cwd });
    await rm(cwd, { recursive: true });
    await Bun.write(join(cwd, "package.json"), JSON.stringify({ dependencies: { bun: devDependencies.bun } }));
    await run(["npm", "install", ...flags], { cwd });
    await Bun.write(REGISTRY_FILE, await run(["npm", "config", "get", "registry"], { cwd }));
    await rm(cwd, { recursive: true });
    await Bun.write(finished, "");
  });
}

/** Makes npm take everything from that cache, whose entries are filed under the registry's address. */
export async function offlineNpm(): Promise<Record<string, string>> {
  return {
    npm_config_cache: FOLDER,
    npm_config_registry: await Bun.file(REGISTRY_FILE).text(),
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
}
