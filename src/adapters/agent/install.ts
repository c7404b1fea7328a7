// How an agent gets from its makers' packages into an image.

import { join } from "node:path";
import type { ImageRecipe, InstallStep } from "../../engine/images.ts";
import { TOOL_FOLDER } from "../../engine/images.ts";
import { runtimePackage } from "../../proxy/tunnel/runtime.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { FileSet } from "../../support/file-set.ts";
import { DownloadError, downloadPackage } from "../../support/npm-package.ts";
import { shellScript } from "../../support/runner.ts";
import { CONTAINER_HOME, CONTAINER_USER, npmArchitecture } from "../shared/container.ts";
import type { HostProgram } from "../shared/host-program.ts";
import { findHostProgram } from "../shared/host-program.ts";
import type { Agent, Download, Installation } from "./agent.ts";

export const BUN = `${TOOL_FOLDER}/bun`;
/** Otherwise Bun would load the project's `.env` and `bunfig.toml`, and download what the agent only tries to import. */
const BUN_FLAGS = "--no-env-file --config=/dev/null --no-install";
/** Raise it when an image would hold something else for the same version. */
const LAYOUT = 1;
const UNPACK = 'cd "$1" && tar -xzof package.tgz && rm package.tgz && chmod -R a+rX ./*';
const CHECK = 'mkdir /tmp/check && HOME=/tmp/check "$1" --version | grep -F -- "$2" && rm -rf /tmp/check';

export function findHostAgent(agent: Agent, events: Events): Promise<HostProgram | undefined> {
  return findHostProgram({ name: agent.name, fallback: `${agent.displayName} ${agent.defaultVersion}` }, events);
}

export function programOf({ name }: Agent): string {
  return `/usr/local/bin/${name}`;
}

export function imageRecipe(agent: Agent, version: string): ImageRecipe {
  return {
    title: `${agent.displayName} ${version}`,
    contentKey: JSON.stringify([agent.name, version, LAYOUT, Bun.version]),
    user: CONTAINER_USER,
    home: CONTAINER_HOME,
    programs: [programOf(agent)],
    async *installations({ architecture, libc }, scratchFolder) {
      const cpu = npmArchitecture(agent.displayName, architecture);
      const fetch = (name: string, wanted: string): Promise<string> => download(agent, name, wanted, scratchFolder);
      const steps = await installSteps(agent, await agent.install({ version, cpu, libc, fetch }), scratchFolder);
      const check: InstallStep = { kind: "run", argv: shellScript(CHECK, programOf(agent), version) };
      // The tunnel needs it too, and would otherwise copy one into each new container.
      for (const name of bunPackages(cpu, libc)) {
        const hostPath = join(await fetch(name, Bun.version), "bin/bun");
        yield [...steps, { kind: "copy", hostPath, path: BUN }, check];
      }
    },
  };
}

async function installSteps(agent: Agent, installation: Installation, scratchFolder: string): Promise<InstallStep[]> {
  const { entry, files = {}, folder } = installation;
  const launcher = join(scratchFolder, "launcher");
  const runtime = agent.runsOnBun ? `${BUN} ${BUN_FLAGS} ` : "";
  await Bun.write(launcher, `#!/bin/sh\nexec ${runtime}${TOOL_FOLDER}/${entry} "$@"\n`);
  return [
    ...(folder ? await folderSteps(folder, scratchFolder) : []),
    ...Object.entries(files).map(
      ([path, hostPath]): InstallStep => ({ kind: "copy", hostPath, path: `${TOOL_FOLDER}/${path}` }),
    ),
    { kind: "copy", hostPath: launcher, path: programOf(agent) },
  ];
}

async function folderSteps(folder: string, scratchFolder: string): Promise<InstallStep[]> {
  const files = new FileSet();
  await files.addFromHost(folder, "");
  const contents = Object.fromEntries([...files].map(([path, { content }]) => [path, content]));
  const [hostPath, path] = [join(scratchFolder, "package.tgz"), `${TOOL_FOLDER}/package.tgz`];
  await Bun.write(hostPath, await new Bun.Archive(contents, { compress: "gzip", level: 1 }).bytes());
  return [
    { kind: "copy", hostPath, path },
    { kind: "run", argv: shellScript(UNPACK, TOOL_FOLDER) },
  ];
}

/** The baseline build is for processors without AVX2. */
export function bunPackages(cpu: Download["cpu"], libc: Download["libc"]): string[] {
  const name = runtimePackage(cpu === "x64" ? "x86_64" : "aarch64", libc === "musl");
  return cpu === "x64" ? [name, `${name}-baseline`] : [name];
}

async function download(agent: Agent, name: string, version: string, scratchFolder: string): Promise<string> {
  try {
    return await downloadPackage(name, version, scratchFolder);
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    const advice = `Or choose another version with tool_configuration.${agent.name}.version in ~/.patchlab/configuration.yaml`;
    throw new PatchlabError(error.message, { hints: [...error.hints, advice] });
  }
}
