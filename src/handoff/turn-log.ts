// The turn log on disk.
import { lstat, mkdir, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasErrorCode } from "../support/errors.ts";
import { unlessMissing, writeAtomically } from "../support/files.ts";
import { FILE_LIMITS, readWhole } from "../support/read-file.ts";
import { git, gitRecords } from "./git.ts";
import { formatTurns, parseTurns, type Turn, withTurn } from "./turns.ts";
import { repositoryTop } from "./workspace.ts";

export interface TurnLog {
  readonly path: string;
  /** Git would list the file, unless its folder is ignored. */
  readonly isInWorkspace: boolean;
}

const LOCK_RETRY_MS = 20;
const LOCK_ABANDONED_MS = 5000;

/** `chosenPath` replaces the usual place in the workspace. */
export async function locateTurnLog(root: string, deadline: AbortSignal, chosenPath?: string): Promise<TurnLog> {
  if (chosenPath) return { path: chosenPath, isInWorkspace: false };
  const usual = { path: join(root, ".opencode/local-code/turns.json"), isInWorkspace: true };
  // Asking from inside `.opencode` also covers one that is a symlink or a submodule.
  const cwd = await unlessMissing(realpath(join(root, ".opencode")));
  if (!cwd || !repositoryTop(cwd)) return usual;
  const tracked = await gitRecords({ cwd, deadline }, ["ls-files", "-z", "--", ":(icase)local-code"]);
  if (!tracked.some((path) => /^local-code(\/turns\.json)?$/i.test(path))) return usual;
  // Anybody may have written a tracked log, and writing to it would show in `git status`.
  const inGitFolder = await git({ cwd, deadline }, ["rev-parse", "--git-path", "patchlab-turns.json"]);
  return { path: resolve(cwd, inGitFolder), isInWorkspace: false };
}

/** `undefined` when the file is damaged. */
export async function readTurns({ path }: TurnLog): Promise<Turn[] | undefined> {
  const file = await unlessMissing(stat(path));
  if (!file) return [];
  return file.isFile() && file.size <= FILE_LIMITS.turnLog ? parseTurns(readWhole(path).toString()) : undefined;
}

export async function saveTurn(log: TurnLog, turn: Turn): Promise<void> {
  await mkdir(dirname(log.path), { recursive: true });
  const ignoreFile = join(dirname(log.path), ".gitignore");
  if (log.isInWorkspace) await writeFile(ignoreFile, "*\n", { flag: "wx" }).catch(unlessTaken);

  const lock = `${log.path}.lock`;
  await acquire(lock);
  try {
    const turns = await readTurns(log);
    if (!turns) await rename(log.path, `${log.path}.malformed-${Date.now()}.bak`);
    // Requests can hold secrets.
    await writeAtomically(log.path, formatTurns(withTurn(turns ?? [], turn)), 0o600);
  } finally {
    await rm(lock, { recursive: true, force: true });
  }
}

/** A folder as the lock, since `support/lock.ts` needs Bun. A save takes milliseconds, so an old one is abandoned. */
async function acquire(lock: string): Promise<void> {
  while (!(await mkdir(lock).then(() => true, unlessTaken))) {
    const held = await unlessMissing(lstat(lock));
    const isAbandoned = held && Math.abs(Date.now() - held.mtimeMs) > LOCK_ABANDONED_MS;
    if (isAbandoned) await rm(lock, { recursive: true, force: true });
    else await sleep(LOCK_RETRY_MS);
  }
}

function unlessTaken(error: unknown): false {
  if (hasErrorCode(error, "EEXIST")) return false;
  throw error;
}
