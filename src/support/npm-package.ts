import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "./errors.ts";
import { tryRun } from "./process.ts";
import { lastLines } from "./text.ts";

/**
 * Downloads one package, for any platform, and returns its folder under `scratchFolder`.
 * We are Bun, so we are also a package manager, and follow the user's npm settings.
 */
export async function downloadPackage(name: string, version: string, scratchFolder: string): Promise<string> {
  const project = await mkdtemp(join(scratchFolder, "package-"));
  await Bun.write(join(project, "package.json"), "{}");
  const flags = [
    "--ignore-scripts",
    "--omit=optional",
    "--os=*",
    "--cpu=*",
    `--cache-dir=${join(scratchFolder, "cache")}`,
  ];
  const { exitCode, stderr } = await tryRun([process.execPath, "add", ...flags, `${name}@${version}`], {
    cwd: project,
    env: { BUN_BE_BUN: "1" },
  });
  if (exitCode === 0) return join(project, "node_modules", name);
  throw new DownloadError(`Cannot download ${name}@${version}\n${lastLines(stderr, 5)}`, {
    hints: ["Check the network and your npm settings"],
  });
}

export class DownloadError extends PatchlabError {}
