import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { lock } from "../../src/support/lock.ts";
import { withProgress } from "../../src/support/log.ts";
import { run } from "../../src/support/process.ts";
import { CACHE } from "./cache.ts";

export type Major = 1 | 2;

export const OPENCODE_RELEASES = {
  1: { version: "1.19.5", package: `opencode-${process.platform}-${process.arch}` },
  2: { version: "2.2.5", package: `@opencode/cli-${process.platform}-${process.arch}` },
} as const;

/** A folder that holds nothing but `opencode`, to put on PATH. */
export function openCodeFolder(major: Major): string {
  return join(CACHE, `opencode-${OPENCODE_RELEASES[major].version}`);
}

export async function downloadOpenCode(major: Major): Promise<void> {
  const release = OPENCODE_RELEASES[major];
  const folder = openCodeFolder(major);
  using _held = await lock(`${folder}.lock`);
  if (existsSync(folder)) return;
  await withProgress(`Downloading OpenCode ${release.version}`, async () => {
    const project = `${folder}.download`;
    await mkdir(project, { recursive: true });
    await Bun.write(join(project, "package.json"), "{}");
    await run([process.execPath, "add", "--ignore-scripts", `${release.package}@${release.version}`], { cwd: project });
    await rename(join(project, "node_modules", release.package, "bin"), folder);
    await rm(project, { recursive: true });
  });
}
