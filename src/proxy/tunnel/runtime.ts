// A Bun executable for the tunnel's inner end, in images whose tool is not one.

import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Container } from "../../engine/container.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { downloadPackage } from "../../support/npm-package.ts";
import { stateFolder } from "../../support/paths.ts";
import { shellScript } from "../../support/runner.ts";
import { temporaryFolder } from "../../support/temporary.ts";

/** From the container's home. */
const RUNTIME = ".patchlab/bun";
const CHECK = 'BUN_BE_BUN=1 "$1" --version';
const INSTALL = `mkdir -p .patchlab && rm -f "$1" && cat >"$1" && chmod u+x "$1" && ${CHECK}`;
const BUILDS = new Map(Object.entries({ x86_64: "x64", aarch64: "aarch64" }));

/** Returns the path of a Bun in the container, putting one there if need be: ourselves, or else Bun's own package. */
export async function installRuntime(container: Container, events: Events): Promise<string> {
  if (await container.succeeds(shellScript(CHECK, RUNTIME))) return RUNTIME;
  const install = shellScript(INSTALL, RUNTIME);
  if (process.platform === "linux" && (await container.succeeds(install, { input: Bun.file(process.execPath) })))
    return RUNTIME;
  const [machine = "", musl] = await container.lines(shellScript("uname -m; ls /lib/ld-musl-* 2>/dev/null || true"));
  await container.text(install, {
    input: Bun.file(await download(runtimePackage(machine, musl !== undefined), events)),
  });
  return RUNTIME;
}

export function runtimePackage(machine: string, isMusl: boolean): string {
  const build = BUILDS.get(machine);
  if (!build) throw new PatchlabError(`The tunnel needs Bun, which has no build for ${machine}`);
  return `@oven/bun-linux-${build}${isMusl ? "-musl" : ""}`;
}

async function download(name: string, events: Events): Promise<string> {
  const cached = join(stateFolder(), "cache", `${name.replace("@oven/", "")}-${Bun.version}`);
  if (existsSync(cached)) return cached;
  await mkdir(dirname(cached), { recursive: true });
  await using scratch = await temporaryFolder(dirname(cached));
  const folder = await events.step("Downloading the tunnel's runtime (only this once)", () =>
    downloadPackage(name, Bun.version, scratch.path),
  );
  await rename(join(folder, "bin/bun"), cached);
  return cached;
}
