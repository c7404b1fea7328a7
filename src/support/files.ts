import { isUtf8 } from "node:buffer";
import { chmod, mkdir, readlink, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { hasErrorCode, UsageError } from "./errors.ts";
import { FILE_LIMITS, readWhole } from "./read-file.ts";
import { removeAbandoned, temporaryPath } from "./temporary.ts";
import { trace } from "./trace.ts";

/** Turns "no such file" into `undefined`, and lets every other failure through. */
export async function unlessMissing<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** A file's text without its BOM, or `undefined` when it does not exist. */
export async function readText(path: string): Promise<string | undefined> {
  return decode(await readBytes(path));
}

/** The same for one of patchlab's own settings files. */
export async function readSettingsText(path: string): Promise<string | undefined> {
  return decode(await readBytes(path, FILE_LIMITS.settings));
}

export function readBytes(path: string, mostBytes?: number): Promise<Buffer | undefined> {
  return unlessMissing(Promise.resolve().then(() => readWhole(path, mostBytes)));
}

/** For a file whose words go to a model or a shell, where a garbled one would pass unnoticed. */
export function decodeUtf8(bytes: Uint8Array, path: string): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new UsageError(`${path} is not UTF-8 text`, "It may be UTF-16 or Windows-1252. Save it as UTF-8");
}

function decode(bytes: Buffer | undefined): string | undefined {
  return bytes && new TextDecoder().decode(bytes);
}

/** Replaces a file in one step, writing through symlinks and keeping its mode unless one is given. */
export async function writeAtomically(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  const target = await followLinks(path);
  const finalMode = mode ?? (await unlessMissing(stat(target)))?.mode;
  const temporary = temporaryPath(dirname(target));
  await mkdir(dirname(target), { recursive: true });
  await removeAbandoned(dirname(target));
  trace(`Writing ${target}`);
  try {
    await writeFile(temporary, content, { mode: finalMode });
    if (finalMode !== undefined) await chmod(temporary, finalMode);
    await rename(temporary, target);
  } finally {
    await rm(temporary, { force: true });
  }
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith("../") && !isAbsolute(route);
}

/** Like `realpath`, but a link may point at a file that does not exist yet. */
async function followLinks(path: string): Promise<string> {
  const real = await unlessMissing(realpath(path));
  if (real) return real;
  // Another process may have made it meanwhile, as a plain file.
  const target = await unlessMissing(readlink(path)).catch((error) => {
    if (!hasErrorCode(error, "EINVAL")) throw error;
  });
  return target ? followLinks(resolve(await realpath(dirname(path)), target)) : path;
}
