import { existsSync } from "node:fs";
import { mkdir, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { terminalEvents } from "../../src/cli/output/events.ts";
import { PatchlabError } from "../../src/support/errors.ts";
import { lock } from "../../src/support/lock.ts";
import { run } from "../../src/support/process.ts";
import { CACHE } from "./cache.ts";

export interface CondaOrder {
  /** Names the installation, so it must change when the packages do. */
  readonly name: string;
  readonly packages: readonly string[];
  readonly programs: readonly string[];
  /** More flags for `micromamba create`. */
  readonly flags?: readonly string[];
}

export function condaPrefix({ name }: Pick<CondaOrder, "name">): string {
  return join(CACHE, "conda", name);
}

/** A folder for PATH that holds only the wanted programs, and not those of their dependencies. */
export function condaFolder(order: CondaOrder): string {
  return join(condaPrefix(order), "wanted");
}

export async function installFromConda(order: CondaOrder): Promise<string> {
  const prefix = condaPrefix(order);
  const finished = join(prefix, "complete");
  using _held = await lock(`${prefix}.lock`);
  if (existsSync(finished)) return condaFolder(order);
  if (!Bun.which("micromamba")) throw new PatchlabError("micromamba is not installed");
  await terminalEvents.step(`Installing ${order.packages.join(", ")} from conda-forge`, async () => {
    await rm(prefix, { recursive: true, force: true });
    const flags = ["--yes", "--quiet", `--prefix=${prefix}`, "--override-channels", "--channel=conda-forge"];
    await run(["micromamba", "create", ...flags, ...(order.flags ?? []), ...order.packages]);
    await mkdir(condaFolder(order));
    for (const name of order.programs) await symlink(join("../bin", name), join(condaFolder(order), name));
    await Bun.write(finished, "");
  });
  return condaFolder(order);
}
