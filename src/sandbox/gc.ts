// Removes what is no longer needed. Only folders that we wrote, and what carries this state folder's label, are touched.

import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Engine } from "../engine/engine.ts";
import type { ImageSummary } from "../engine/images.ts";
import { messageOf, PatchlabError } from "../support/errors.ts";
import { unlessMissing } from "../support/files.ts";
import { tryLock } from "../support/lock.ts";
import { stateFolder } from "../support/paths.ts";
import { removeAbandoned } from "../support/temporary.ts";
import type { App } from "./app.ts";
import { CACHE_CONTAINER_PREFIX, cacheLockPath } from "./cache/build.ts";
import { cachedImage, cacheFolder, listEntries } from "./cache/entries.ts";
import { findDamaged, removeDamaged } from "./damaged.ts";
import { destroySandbox } from "./destroy.ts";
import { listSandboxes } from "./find.ts";
import type { Sandbox } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

export interface GcOptions {
  /** Where to look for orphans and images. */
  readonly engine: Engine;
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

export async function collectGarbage(app: App, options: GcOptions): Promise<Garbage[]> {
  const garbage: Garbage[] = [];
  const sandboxes = await listSandboxes(app);
  for (const sandbox of sandboxes.filter(({ lastUse }) => lastUse <= options.before))
    garbage.push(await removeOld(sandbox, options));
  for (const store of await findDamaged()) garbage.push(await removeUnreadable(app, store, options));
  const remaining = sandboxes.filter(({ id }) => !garbage.some(({ name, keptBecause }) => name === id && !keptBecause));

  const { engine } = options;
  using noCacheBuild = tryLock(cacheLockPath());
  garbage.push(...(await removeOrphans(engine, noCacheBuild !== undefined, options)));
  // A cached image has no entry until it is complete.
  if (noCacheBuild) garbage.push(...(await removeImages(engine, remaining, options)));
  if (!options.dryRun) await removeTemporaries(remaining);
  return garbage;
}

async function removeOld(sandbox: Sandbox, { dryRun, force }: GcOptions): Promise<Garbage> {
  const found = { kind: "sandbox", name: sandbox.id } as const;
  try {
    const bytes = (await sandbox.container.size()) + folderSize(sandbox.store.folder);
    const confirmLoss = async (losses: readonly string[]): Promise<void> => {
      throw new PatchlabError(`not applied: ${losses.join("; ")}`);
    };
    using locked = await sandbox.lock();
    if (locked.isInUse()) throw new PatchlabError("in use by exec, shell or forward");
    await destroySandbox(locked, { force, dryRun, confirmLoss });
    return { ...found, bytes, keptBecause: null };
  } catch (error) {
    return { ...found, bytes: 0, keptBecause: messageOf(error).split("\n")[0] ?? "" };
  }
}

async function removeUnreadable(app: App, store: SandboxStore, { engine, dryRun, force }: GcOptions): Promise<Garbage> {
  const found = { kind: "sandbox", name: store.id } as const;
  if (!force) return { ...found, bytes: 0, keptBecause: "its record is damaged, so its work cannot be checked" };
  const bytes = folderSize(store.folder);
  if (!dryRun) await removeDamaged(app, store, engine);
  return { ...found, bytes, keptBecause: null };
}

async function removeTemporaries(sandboxes: readonly Sandbox[]): Promise<void> {
  const ours = [stateFolder(), join(stateFolder(), "cache"), ...sandboxes.map(({ store }) => store.folder)];
  for (const folder of [tmpdir(), ...ours]) await removeAbandoned(folder);
}

/** Containers without a store, and the remains of a killed `create` or cache build. */
async function removeOrphans(engine: Engine, isCacheIdle: boolean, { dryRun }: GcOptions): Promise<Garbage[]> {
  const unfinished = (await SandboxStore.list()).filter(isAbandoned).map(({ id }) => id);
  const garbage: Garbage[] = [];
  for (const { name } of await engine.listContainers()) {
    // A service's name starts with its sandbox's.
    const id = /^patchlab-([0-9a-f]{8})(-|$)/.exec(name)?.[1];
    const isOrphan = name.startsWith(CACHE_CONTAINER_PREFIX)
      ? isCacheIdle
      : id !== undefined && (unfinished.includes(id) || !existsSync(new SandboxStore(id).folder));
    if (!isOrphan) continue;
    const container = engine.container(name);
    garbage.push({ kind: "container", name, bytes: await container.size(), keptBecause: null });
    if (!dryRun) await container.remove();
  }
  for (const id of dryRun ? [] : unfinished) await new SandboxStore(id).remove();
  return garbage;
}

function isAbandoned(store: SandboxStore): boolean {
  if (existsSync(store.path("sandbox.json"))) return false;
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
  const images = await engine.images.list();
  const kept = new Set(images);
  const garbage: Garbage[] = [];
  const unused = images.filter((candidate) => candidate.isOwn && isUnused(candidate));
  for (const image of unused) {
    // The engine would drop only the name of an image that another is built on.
    const isBelowAnother = [...kept].some((other) => other.builtOn === image.name);
    if (isBelowAnother || !(dryRun || (await engine.images.remove(image.name)))) continue;
    kept.delete(image);
    garbage.push({ kind: "image", name: image.name, bytes: image.bytes, keptBecause: null });
  }

  const isLive = (name: string): boolean =>
    [...kept].some((image) => image.name === cachedImage(name)) ||
    entries.some((entry) => entry.name === name && !Bun.deepEquals(entry.engine, engine.address));
  const folders = dryRun ? [] : ((await unlessMissing(readdir(cacheFolder()))) ?? []);
  for (const name of folders.filter((folder) => !isLive(folder)))
    await rm(cacheFolder(name), { recursive: true, force: true });
  return garbage;
}

function folderSize(folder: string): number {
  const paths = [...new Bun.Glob("**").scanSync({ cwd: folder, dot: true })];
  return paths.reduce((sum, path) => sum + Bun.file(join(folder, path)).size, 0);
}
