import { Database } from "bun:sqlite";
import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { hasErrorCode } from "./errors.ts";

const RETRY_MS = 50;
/** `isLocked` shares a lock for far less than this. */
const OUTWAIT_PROBE_MS = 500;

/**
 * Takes an exclusive lock, or returns `undefined` when another holder has it.
 * SQLite's file lock is used because the kernel frees it when the holder is killed.
 */
export function tryLock(path: string): Disposable | undefined {
  const take = (waitMs: number): Disposable | undefined => tryTransaction(path, "BEGIN EXCLUSIVE", waitMs);
  return take(0) ?? (isLocked(path) ? undefined : take(OUTWAIT_PROBE_MS));
}

/** Any number of holders can have this at once, and while one does, `tryLock` fails. */
export function trySharedLock(path: string): Disposable | undefined {
  return tryTransaction(path, "BEGIN; PRAGMA schema_version", 0);
}

/** Whether someone has the exclusive lock. Asking refuses nobody: neither one who takes it, nor another who asks. */
export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  using shared = trySharedLock(path);
  return shared === undefined;
}

function tryTransaction(path: string, begin: string, waitMs: number): Disposable | undefined {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path, { create: true });
  try {
    database.run(`PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = MEMORY; ${begin}`);
    return { [Symbol.dispose]: () => database.close() };
  } catch (error) {
    database.close();
    if (hasErrorCode(error, "SQLITE_BUSY")) return undefined;
    throw error;
  }
}

/** Waits for a lock, calling `onWait` once if it is held. */
export function lock(path: string, onWait?: () => void): Promise<Disposable> {
  return waitFor(() => tryTransaction(path, "BEGIN EXCLUSIVE", 0), onWait);
}

export function sharedLock(path: string, onWait?: () => void): Promise<Disposable> {
  return waitFor(() => trySharedLock(path), onWait);
}

async function waitFor(take: () => Disposable | undefined, onWait?: () => void): Promise<Disposable> {
  for (let attempt = 0; ; attempt++) {
    const held = take();
    if (held) return held;
    if (attempt === 1) onWait?.();
    // Jitter keeps two rivals from refusing each other in step.
    await Bun.sleep(RETRY_MS * (0.5 + Math.random()));
  }
}
