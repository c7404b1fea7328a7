// A tool's files, kept on this machine so that they are downloaded once and not for each pod.

import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import * as v from "valibot";
import { unlessMissing } from "../../../support/files.ts";
import { contentHash } from "../../../support/hash.ts";
import { readJson, writePrivateJson } from "../../../support/json.ts";
import { lock } from "../../../support/lock.ts";
import { stateFolder } from "../../../support/paths.ts";
import type { Parsed } from "../../../support/schemas.ts";
import { Texts } from "../../../support/schemas.ts";
import { temporaryFolder } from "../../../support/temporary.ts";
import type { ImageRecipe, ImageSummary, InstallStep, Platform } from "../../images.ts";

const Step = v.variant("kind", [
  v.object({ kind: v.literal("copy"), hostPath: v.string(), path: v.string() }),
  v.object({ kind: v.literal("run"), argv: Texts }),
  v.object({ kind: v.literal("env"), name: v.string(), value: v.string() }),
]);

/** Written last. A step's `hostPath` is from its folder. */
const Staged = v.object({
  formatVersion: v.literal(1),
  title: v.string(),
  createdAt: v.string(),
  bytes: v.number(),
  steps: v.array(Step),
});
type Staged = Parsed<typeof Staged>;

const NAME_PREFIX = "patchlab-staged:";

/** The recipe's ways to install the tool, best first. */
export async function* stagedInstallations(recipe: ImageRecipe, platform: Platform): AsyncIterable<InstallStep[]> {
  for (let way = 0; ; way++) {
    const folder = join(stagingFolder(), contentHash([recipe.contentKey, platform, way]));
    const steps = await stage(recipe, platform, way, folder);
    if (!steps) return;
    yield steps.map((step) => (step.kind === "copy" ? { ...step, hostPath: join(folder, step.hostPath) } : step));
  }
}

export async function listStaged(): Promise<ImageSummary[]> {
  const images: ImageSummary[] = [];
  for (const hash of (await unlessMissing(readdir(stagingFolder()))) ?? []) {
    const staged = await readStaged(join(stagingFolder(), hash));
    if (!staged) continue;
    const { title, createdAt, bytes } = staged;
    images.push({ name: NAME_PREFIX + hash, kind: "tool", title, builtOn: "", createdAt, bytes, isOwn: true });
  }
  return images;
}

export async function removeStaged(name: string): Promise<boolean> {
  const folder = name.startsWith(NAME_PREFIX) && join(stagingFolder(), name.slice(NAME_PREFIX.length));
  if (!folder || !existsSync(folder)) return false;
  using _held = await lock(lockPath(folder));
  await rm(join(folder, "steps.json"), { force: true });
  await rm(folder, { recursive: true });
  return true;
}

/** Nothing when the recipe has no more ways. */
async function stage(
  recipe: ImageRecipe,
  platform: Platform,
  way: number,
  folder: string,
): Promise<readonly InstallStep[] | undefined> {
  using _held = await lock(lockPath(folder));
  const stored = await readStaged(folder);
  if (stored) return stored.steps;
  await using scratch = await temporaryFolder();
  let index = 0;
  for await (const steps of recipe.installations(platform, scratch.path)) {
    if (index++ < way) continue;
    return steps.some(({ kind }) => kind === "copy") ? await keep(recipe.title, steps, folder) : steps;
  }
  return undefined;
}

async function keep(title: string, given: readonly InstallStep[], folder: string): Promise<InstallStep[]> {
  await mkdir(folder, { recursive: true });
  const steps: InstallStep[] = [];
  let bytes = 0;
  for (const [index, step] of given.entries()) {
    steps.push(step.kind === "copy" ? { ...step, hostPath: `file-${index}` } : step);
    if (step.kind !== "copy") continue;
    await copyFile(step.hostPath, join(folder, `file-${index}`), constants.COPYFILE_FICLONE);
    bytes += Bun.file(step.hostPath).size;
  }
  const staged: Staged = { formatVersion: 1, title, createdAt: new Date().toISOString(), bytes, steps };
  await writePrivateJson(join(folder, "steps.json"), staged);
  return steps;
}

function readStaged(folder: string): Promise<Staged | undefined> {
  return readJson(Staged, join(folder, "steps.json"));
}

function stagingFolder(): string {
  return join(stateFolder(), "cache/staged");
}

function lockPath(folder: string): string {
  return join(stateFolder(), "locks", `staged-${basename(folder)}`);
}
