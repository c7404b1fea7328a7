// Which OpenCode a sandbox runs, and how it gets into the image.

import { join } from "node:path";
import type { ImageRecipe, InstallStep, Platform } from "../../engine/images.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { DownloadError, downloadPackage } from "../../support/npm-package.ts";
import { shellScript } from "../../support/runner.ts";
import { CONTAINER_HOME, CONTAINER_USER, npmArchitecture } from "../shared/container.ts";
import type { HostProgram } from "../shared/host-program.ts";
import { findHostProgram } from "../shared/host-program.ts";
import { dialectOf } from "./dialects/versions.ts";
import { EXECUTABLE } from "./paths.ts";

/** For a host that has no OpenCode. */
export const DEFAULT_VERSION = "1.19.5";

export function findHostOpenCode(events: Events): Promise<HostProgram | undefined> {
  return findHostProgram({ name: "opencode", fallback: `OpenCode ${DEFAULT_VERSION}`, isCopied: true }, events);
}

export function imageRecipe(version: string, host: HostProgram | undefined): ImageRecipe {
  const own = host?.version === version && host.contentHash ? host : undefined;
  const check = 'HOME=/tmp/check "$1" --version | grep -F -- "$2" && rm -rf /tmp/check /tmp/opencode';
  const install = (hostPath: string): InstallStep[] => [
    { kind: "copy", hostPath, path: EXECUTABLE },
    { kind: "run", argv: shellScript(check, EXECUTABLE, version) },
  ];
  return {
    title: `OpenCode ${version}`,
    contentKey: JSON.stringify([install(""), own?.contentHash]),
    user: CONTAINER_USER,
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
  const cpu = npmArchitecture("OpenCode", architecture);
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
