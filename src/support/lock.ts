import { Database } from "bun:sqlite";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { hasErrorCode } from "./errors.ts";

const RETRY_MS = 50;

/**
 * Takes an exclusive lock, or returns `undefined` when another holder has it.
 * SQLite's file lock is used because the kernel frees it when the holder is killed.
 */
export function tryLock(path: string): Disposable | undefined {
  return tryTransaction(path, "BEGIN EXCLUSIVE");
}

/** Any number of holders can have this at once, and while one does, `tryLock` fails. */
export function trySharedLock(path: string): Disposable | undefined {
  return tryTransaction(path, "BEGIN; PRAGMA schema_version");
}

function tryTransaction(path: string, begin: string): Disposable | undefined {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path, { create: true });
  try {
    database.run(`PRAGMA journal_mode = MEMORY; ${begin}`);
    return { [Symbol.dispose]: () => database.close() };
  } catch (error) {
    database.close();
    if (hasErrorCode(error, "SQLITE_BUSY")) return undefined;
    throw error;
  }
}

/** Waits for a lock, calling `onWait` once if it is held. */
export async function lock(path: string, onWait?: () => void): Promise<Disposable> {
  for (let attempt = 0; ; attempt++) {
    const held = tryLock(path);
    if (held) return held;
    if (attempt === 1) onWait?.();
    // Jitter keeps two rivals from refusing each other in step.
    await Bun.sleep(RETRY_MS * (0.5 + Math.random()));
  }
}
