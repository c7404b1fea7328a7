// Where a file is read whole. OpenCode's plugins use this too, so it needs nothing of Bun's.
import { closeSync, constants, openSync, readSync, type Stats, statSync } from "node:fs";
import { devNull } from "node:os";
import { PatchlabError } from "./errors.ts";

const KIB = 1024;
const MIB = 1024 ** 2;

/** In bytes. Parsed JSON can take a hundred times the memory of its text. */
export const FILE_LIMITS = {
  /** patchlab's own. A value in one may become an argument, of which Linux takes 128 KiB. */
  settings: 64 * KIB,
  toolConfig: 4 * MIB,
  turnLog: 4 * MIB,
  other: 64 * MIB,
} as const;

/** Refuses a file that is too large, a device and a pipe, before it reads a byte. */
export function readWhole(path: string, mostBytes: number = FILE_LIMITS.other): Buffer {
  const stats = statSync(path);
  requireOrdinary(path, stats);
  requireSize(path, stats.size, mostBytes);
  // Opening would wait for a writer, if a pipe has taken the file's place since.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const parts: Buffer[] = [];
    // A file may grow, and those under /proc give no size.
    for (let bytes = 0; ; ) {
      const part = Buffer.allocUnsafe(Math.max(stats.size - bytes, 4 * KIB));
      const count = readSync(descriptor, part);
      if (count === 0) return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
      bytes += count;
      requireSize(path, bytes, mostBytes);
      parts.push(part.subarray(0, count));
    }
  } finally {
    closeSync(descriptor);
  }
}

/** For content that comes from elsewhere, such as a commit. */
export function requireSize(name: string, bytes: number, mostBytes: number): void {
  if (bytes <= mostBytes) return;
  const limit = mostBytes < MIB ? `${mostBytes / KIB} KiB` : `${mostBytes / MIB} MiB`;
  throw new PatchlabError(`${name} is larger than ${limit}`, { hints: ["Make it smaller, or move it away"] });
}

/** The null device passes, since it is the usual way to name no file. */
export function requireOrdinary(path: string, stats: Stats): void {
  if (stats.isFile() || stats.isDirectory() || stats.rdev === statSync(devNull).rdev) return;
  throw new PatchlabError(`${path} is a device, a pipe or a socket`, { hints: ["Use an ordinary file"] });
}
