// Removes what is no longer needed. Only folders that we wrote, and what carries this state folder's label, are touched.
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { freeBuildCache, listBuildCache } from "../engine/docker/build-cache.ts";
import { currentEngineAddress, Engine } from "../engine/docker/command.ts";
import { Container } from "../engine/docker/container.ts";
import { type ImageSummary, listContainers, listImages, removeImage } from "../engine/docker/inventory.ts";
import { messageOf, PatchlabError } from "../support/errors.ts";
import { unlessMissing } from "../support/files.ts";
import { tryLock } from "../support/lock.ts";
import { stateFolder } from "../support/paths.ts";
import { FILL_CONTAINER_PREFIX, fillLockPath } from "./cache/build.ts";
import { cachedImage, cacheFolder, listEntries } from "./cache/entries.ts";
import { destroySandbox } from "./destroy.ts";
import { listSandboxes } from "./find.ts";
import type { Sandbox } from "./state/sandbox.ts";
import { containerName } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

export interface GcOptions {
  /** What was used after this time stays. */
  readonly before: number;
  readonly dryRun: boolean;
  /** Also removes sandboxes with unapplied work. */
  readonly force: boolean;
}

export interface Garbage {
  readonly kind: "sandbox" | "container" | "image";
  readonly name: string;
  readonly bytes: number;
  /** Why it stays, old as it is. */
  readonly keptBecause: string | null;
}

export async function collectGarbage(options: GcOptions): Promise<Garbage[]> {
  const findings: Garbage[] = [];
  const sandboxes = await listSandboxes();
  for (const sandbox of sandboxes.filter((one) => lastUse(one) <= options.before))
    findings.push(await removeOld(sandbox, options));
  const remaining = sandboxes.filter(
    ({ id }) => !findings.some(({ name, keptBecause }) => name === id && !keptBecause),
  );

  const engine = new Engine(await currentEngineAddress());
  using noFill = tryLock(fillLockPath());
  findings.push(...(await removeOrphans(engine, noFill !== undefined, options)));
  // A fill's image has no entry until it is complete.
  if (noFill) findings.push(...(await removeImages(engine, remaining, options)));
  return findings;
}

function lastUse({ record }: Sandbox): number {
  const session = record.sessions.at(-1);
  return Date.parse(session?.endedAt ?? session?.startedAt ?? record.createdAt);
}

async function removeOld(sandbox: Sandbox, { dryRun, force }: GcOptions): Promise<Garbage> {
  const finding = { kind: "sandbox", name: sandbox.id } as const;
  try {
    const bytes = (await sandbox.container.size()) + folderSize(sandbox.store.folder);
    const confirmLoss = async (losses: readonly string[]): Promise<void> => {
      throw new PatchlabError(`not applied: ${losses.join("; ")}`);
    };
    await destroySandbox(sandbox, { force, dryRun, confirmLoss });
    return { ...finding, bytes, keptBecause: null };
  } catch (error) {
    return { ...finding, bytes: 0, keptBecause: messageOf(error).split("\n")[0] ?? "" };
  }
}

/** Containers without an store, and the remains of a killed `create` or fill. */
async function removeOrphans(engine: Engine, mayTouchFills: boolean, { dryRun }: GcOptions): Promise<Garbage[]> {
  const names = (await unlessMissing(readdir(stateFolder()))) ?? [];
  const unfinished = names.filter((name) => isAbandoned(new SandboxStore(name)));
  const findings: Garbage[] = [];
  for (const name of (await listContainers(engine)).keys()) {
    const id = name.slice(containerName("").length);
    const isOrphan = name.startsWith(FILL_CONTAINER_PREFIX)
      ? mayTouchFills
      : /^patchlab-[0-9a-f]{8}$/.test(name) && (unfinished.includes(id) || !existsSync(new SandboxStore(id).folder));
    if (!isOrphan) continue;
    const container = new Container(engine, name);
    findings.push({ kind: "container", name, bytes: await container.size(), keptBecause: null });
    if (!dryRun) await container.remove();
  }
  for (const id of dryRun ? [] : unfinished) await rm(new SandboxStore(id).folder, { recursive: true, force: true });
  return findings;
}

function isAbandoned(store: SandboxStore): boolean {
  const isOurs = /^[0-9a-f]{8}$/.test(store.id) && existsSync(store.path("state.lock"));
  if (!isOurs || existsSync(store.path("sandbox.json"))) return false;
  using free = tryLock(store.path("state.lock"));
  return free !== undefined && !existsSync(store.path("sandbox.json"));
}

async function removeImages(
  engine: Engine,
  sandboxes: readonly Sandbox[],
  { before, dryRun }: GcOptions,
): Promise<Garbage[]> {
  const entries = await listEntries();
  const isUnused = ({ name, kind, createdAt }: ImageSummary): boolean => {
    if (kind === "warm") return (entries.find((entry) => cachedImage(entry.name) === name)?.usedAt ?? 0) <= before;
    return Date.parse(createdAt) <= before && !sandboxes.some(({ record }) => record.image === name);
  };
  const images = await listImages(engine);
  const kept = new Set(images);
  const findings: Garbage[] = [];
  const unused = images.filter((candidate) => candidate.isOwn && isUnused(candidate));
  const buildCache = dryRun || unused.length === 0 ? [] : await listBuildCache(engine);
  for (const image of unused) {
    // The engine would drop only the name of an image that another is built on.
    const isBelowAnother = [...kept].some((other) => other.builtOn === image.name);
    if (isBelowAnother || !(dryRun || (await removeImage(engine, image.name)))) continue;
    kept.delete(image);
    findings.push({ kind: "image", name: image.name, bytes: image.bytes, keptBecause: null });
  }
  await freeBuildCache(engine, buildCache);

  const isLive = (name: string): boolean =>
    [...kept].some((image) => image.name === cachedImage(name)) ||
    entries.some((entry) => entry.name === name && !Bun.deepEquals(entry.engine, engine.address));
  const folders = dryRun ? [] : ((await unlessMissing(readdir(cacheFolder()))) ?? []);
  for (const name of folders.filter((folder) => !isLive(folder)))
    await rm(cacheFolder(name), { recursive: true, force: true });
  return findings;
}

function folderSize(folder: string): number {
  const paths = [...new Bun.Glob("**").scanSync({ cwd: folder, dot: true })];
  return paths.reduce((sum, path) => sum + Bun.file(join(folder, path)).size, 0);
}
