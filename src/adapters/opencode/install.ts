// Which OpenCode a sandbox runs, and how it gets into the image.

import { realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import * as v from "valibot";
import type { ImageRecipe, InstallStep, Platform } from "../../engine/images.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { DownloadError, downloadPackage } from "../../support/npm-package.ts";
import { stateFolder } from "../../support/paths.ts";
import { tryRun } from "../../support/process.ts";
import { shellScript } from "../../support/runner.ts";
import { dialectOf } from "./dialects/versions.ts";
import { CONTAINER_HOME, EXECUTABLE } from "./paths.ts";

/** For a host that has no OpenCode. */
export const DEFAULT_VERSION = "1.19.5";

const VERSION_TIMEOUT_MS = 30_000;
const ARCHITECTURES: Readonly<Record<string, string>> = { amd64: "x64", arm64: "arm64" };

const HostOpenCode = v.object({
  formatVersion: v.literal(1),
  path: v.string(),
  stamp: v.string(),
  version: v.string(),
  /** Of the executable, when it is a Linux build of OpenCode itself and not a shim. */
  contentHash: v.optional(v.string()),
});
export type HostOpenCode = v.InferOutput<typeof HostOpenCode>;

let hostOpenCode: Promise<HostOpenCode | undefined> | undefined;

/** Looked up once: a shim is slow to ask, and its answer cannot be stored. */
export function findHostOpenCode(events: Events): Promise<HostOpenCode | undefined> {
  hostOpenCode ??= inspectHostOpenCode(events);
  return hostOpenCode;
}

async function inspectHostOpenCode(events: Events): Promise<HostOpenCode | undefined> {
  const command = Bun.which("opencode");
  if (!command) return undefined;
  const path = await realpath(command);
  const { size, mtimeMs, ino } = await stat(path);
  const stamp = `${size} ${mtimeMs} ${ino}`;
  // Asking takes OpenCode 1 over a second. A damaged cache only means asking again.
  const cachePath = join(stateFolder(), "cache/host-opencode.json");
  const cached = await readJson(HostOpenCode, cachePath).catch(() => undefined);
  if (cached?.path === path && cached.stamp === stamp) return cached;

  const { stdout } = await tryRun([command, "--version"], {
    cwd: "/",
    signal: AbortSignal.timeout(VERSION_TIMEOUT_MS),
  });
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(stdout.toString())?.[0];
  if (!version) {
    events.warn(`${command} does not tell its version, so the sandbox gets OpenCode ${DEFAULT_VERSION}`);
    return undefined;
  }
  const magic = await Bun.file(path).slice(0, 4).text();
  // A shim stays the same when what it starts is upgraded.
  const isShim = magic.startsWith("#!") || !basename(path).startsWith("opencode");
  const contentHash = !isShim && magic === "\x7fELF" ? await hashFile(path) : undefined;
  const found = { formatVersion: 1, path, stamp, version, contentHash } as const;
  if (!isShim) await writePrivateJson(cachePath, found);
  return found;
}

export function imageRecipe(version: string, host: HostOpenCode | undefined): ImageRecipe {
  const own = host?.version === version && host.contentHash ? host : undefined;
  const check = 'HOME=/tmp/check "$1" --version | grep -F -- "$2" && rm -rf /tmp/check /tmp/opencode';
  const install = (hostPath: string): InstallStep[] => [
    { kind: "copy", hostPath, path: EXECUTABLE },
    { kind: "run", argv: shellScript(check, EXECUTABLE, version) },
  ];
  return {
    title: `OpenCode ${version}`,
    contentKey: JSON.stringify([install(""), own?.contentHash]),
    user: "patchlab",
    home: CONTAINER_HOME,
    programs: [EXECUTABLE],
    async *installations(platform, scratchFolder) {
      if (own) yield install(own.path);
      for (const name of packageNames(version, platform)) yield install(await download(name, version, scratchFolder));
    },
  };
}

/** The makers' packages for a platform. The baseline builds are for processors without AVX2. */
export function packageNames(version: string, { architecture, libc }: Platform): string[] {
  const cpu = ARCHITECTURES[architecture];
  if (!cpu) throw new PatchlabError(`OpenCode has no build for the engine's architecture, ${architecture}`);
  const { packagePrefix } = dialectOf(version);
  const builds = cpu === "x64" ? ["", "-baseline"] : [""];
  return builds.map((build) => `${packagePrefix}-linux-${cpu}${build}${libc === "musl" ? "-musl" : ""}`);
}

async function download(name: string, version: string, scratchFolder: string): Promise<string> {
  try {
    return join(await downloadPackage(name, version, scratchFolder), "bin/opencode");
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    throw new PatchlabError(error.message, { hints: [...error.hints, "Or put a Linux build of OpenCode on PATH"] });
  }
}

async function hashFile(path: string): Promise<string> {
  const hasher = new Bun.CryptoHasher("sha256");
  for await (const chunk of Bun.file(path).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}
