// Temporary files and folders carry their maker's process id, so that those of a killed patchlab can be told apart.

import { mkdir, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasErrorCode } from "./errors.ts";

const TEMPORARY_NAME = /^patchlab-(\d+)-[0-9a-f]{8}\.tmp/;

/** A path in `folder` that nothing has yet. */
export function temporaryPath(folder: string = tmpdir()): string {
  return join(folder, `patchlab-${process.pid}-${crypto.randomUUID().slice(0, 8)}.tmp`);
}

/** A new private folder in `parent`. It is removed when this is disposed of. */
export async function temporaryFolder(parent?: string): Promise<{ readonly path: string } & AsyncDisposable> {
  const path = temporaryPath(parent);
  await mkdir(path, { mode: 0o700 });
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}

/** Removes what killed processes have left in `folder`, as far as it may. */
export async function removeAbandoned(folder: string): Promise<void> {
  const names = await readdir(folder).catch(() => []);
  const abandoned = names.filter((name) => hasEnded(Number(TEMPORARY_NAME.exec(name)?.[1])));
  await Promise.allSettled(abandoned.map((name) => rm(join(folder, name), { recursive: true, force: true })));
}

function hasEnded(pid: number): boolean {
  try {
    return pid > 0 && !process.kill(pid, 0);
  } catch (error) {
    return hasErrorCode(error, "ESRCH");
  }
}
