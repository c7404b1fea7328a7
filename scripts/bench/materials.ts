// What the benchmark needs from the network. It is kept between runs, outside the project.

import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { terminalEvents } from "../../src/cli/output/events.ts";
import { run } from "../../src/support/process.ts";
import { CACHE } from "../environment/cache.ts";
import { requirePrograms } from "../environment/packages.ts";

const FOLDER = join(CACHE, "bench");
const KERNEL = "linux-source-6.1";
const PEER_PACKAGES = ["@ai-hero/sandcastle@0.13.0", "@devcontainers/cli@0.91.0"];

export const TREES = { small: join(FOLDER, "trees/small"), large: join(FOLDER, "trees/large") } as const;
export const PEERS = join(FOLDER, "peers");

export async function prepareMaterials(): Promise<void> {
  await requirePrograms({ socat: "socat", xz: "xz-utils", node: "nodejs", "dpkg-deb": "dpkg" });
  await once(PEERS, "Installing the peers", async (cwd) => {
    await Bun.write(join(cwd, "package.json"), "{}");
    await run([process.execPath, "add", ...PEER_PACKAGES], { cwd });
  });
  await once(join(FOLDER, "trees"), `Making two repositories from Debian's ${KERNEL}`, makeTrees);
}

async function once(folder: string, label: string, make: (draft: string) => Promise<void>): Promise<void> {
  if (existsSync(folder)) return;
  const draft = `${folder}.draft`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true });
  await terminalEvents.step(label, () => make(draft));
  await rename(draft, folder);
}

async function makeTrees(cwd: string): Promise<void> {
  await run(["apt-get", "download", KERNEL], { cwd });
  const [deb = ""] = await readdir(cwd);
  await run(["dpkg-deb", "--extract", deb, "package"], { cwd });
  await run(["tar", "-xf", `package/usr/src/${KERNEL}.tar.xz`, `--exclude=${KERNEL}/drivers/gpu`], { cwd });
  await rename(join(cwd, KERNEL), join(cwd, "large"));
  await cp(join(cwd, "large/fs"), join(cwd, "small"), { recursive: true });
  // Debian's version ignores everything.
  for (const name of [deb, "package", "large/.gitignore"]) await rm(join(cwd, name), { recursive: true });

  for (const tree of ["small", "large"]) {
    const settings = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"].flatMap((one) => ["-c", one]);
    const git = (...args: string[]): Promise<string> => run(["git", ...settings, ...args], { cwd: join(cwd, tree) });
    await git("init", "--quiet", "--initial-branch=main");
    await git("add", "--all", "--force");
    await git("commit", "--quiet", "--message=Start");
    // Packed, as a clone is.
    await git("repack", "-adq", "--window=0");
  }
}
