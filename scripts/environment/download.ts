import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { terminalEvents } from "../../src/cli/output/events.ts";
import { lock } from "../../src/support/lock.ts";
import { run } from "../../src/support/process.ts";

/** Makes `folder` the `bin` folder of an npm package, for any platform, unless it is there already. */
export async function downloadPrograms(name: string, version: string, folder: string): Promise<void> {
  using _held = await lock(`${folder}.lock`);
  if (existsSync(folder)) return;
  await terminalEvents.step(`Downloading ${name} ${version}`, async () => {
    const project = `${folder}.download`;
    await mkdir(project, { recursive: true });
    await Bun.write(join(project, "package.json"), "{}");
    const flags = ["--ignore-scripts", "--os=*", "--cpu=*"];
    await run([process.execPath, "add", ...flags, `${name}@${version}`], { cwd: project });
    await rename(join(project, "node_modules", name, "bin"), folder);
    await rm(project, { recursive: true });
  });
}
