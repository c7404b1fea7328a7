// Installs files that patchlab owns among the user's: plugins, prompts, commands and packs.
import { copyFile, mkdir, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hasErrorCode, messageOf, PatchlabError } from "../support/errors.ts";
import { isInside, readBytes, writeAtomically } from "../support/files.ts";
import { stateFolder } from "../support/paths.ts";
import type { Environment } from "../support/process.ts";
import { type Fingerprints, fingerprint, formatRecord, parseRecord, recordPath } from "./owned-files-record.ts";

export interface OwnedFiles {
  /** Names the record, so it never changes: `plugin-handoff`, `pack-python`. */
  readonly owner: string;
  /** Absolute: OpenCode's global folder, or a project's `.opencode`. */
  readonly folder: string;
  /** What we ship today, by path relative to the folder. */
  readonly files: Readonly<Record<string, string>>;
}

/** `outdated` is ours and untouched, but not what we ship today. `edited` includes a file that we never wrote. */
export type FileStatus = "missing" | "current" | "outdated" | "edited";

/** `keep` spares an edited file that `force` would replace or remove. */
export type FileAction = "none" | "create" | "update" | "remove" | "keep";

export interface PlannedFile {
  /** Relative to the folder. */
  readonly name: string;
  readonly path: string;
  readonly status: FileStatus;
  readonly action: FileAction;
}

/** `undefined` stands for no file. */
export interface FileChange {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export interface FilePlan {
  readonly owner: string;
  readonly folder: string;
  readonly files: readonly PlannedFile[];
  /** Every write and removal, the record's last. Empty when there is nothing to do. */
  readonly changes: readonly FileChange[];
}

export interface PlanOptions {
  /** Replaces or removes edited files too, after a backup. */
  readonly force?: boolean;
}

export interface Backup {
  readonly path: string;
  readonly savedAs: string;
}

/** Plans a first installation or an upgrade, which also removes what we no longer ship. */
export function planInstall(owned: OwnedFiles, options: PlanOptions = {}): Promise<FilePlan> {
  return plan(owned, new Map(Object.entries(owned.files)), options);
}

export function planUninstall(owned: OwnedFiles, options: PlanOptions = {}): Promise<FilePlan> {
  return plan(owned, new Map(), options);
}

/** Carries out a plan and returns the backups of edited files. After a kill, planning again finishes the job. */
export async function applyPlan(plan: FilePlan, env: Environment = process.env): Promise<Backup[]> {
  for (const change of plan.changes) await refuseIfStale(change);
  const backups = await backUpEditedFiles(plan, env);
  for (const { path, after } of plan.changes) {
    if (after === undefined) await removeWithEmptiedFolders(path, plan.folder);
    else await writeAtomically(path, after);
  }
  return backups;
}

/** One word for all the files of an installation plan. */
export function overallStatus({ files }: FilePlan): FileStatus {
  if (files.every(({ status }) => status === "missing")) return "missing";
  if (files.some(({ status }) => status === "edited")) return "edited";
  return files.every(({ action }) => action === "none") ? "current" : "outdated";
}

async function plan(owned: OwnedFiles, wanted: ReadonlyMap<string, string>, { force }: PlanOptions): Promise<FilePlan> {
  const { owner, folder } = owned;
  const record = recordPath(folder, owner);
  const recordText = await readExactly(record);
  const recorded = parseRecord(record, recordText);
  const shipped = new Map(Object.entries(owned.files));
  const remembered = new Map<string, string>();
  const files: PlannedFile[] = [];
  const changes: FileChange[] = [];

  for (const name of [...new Set([...shipped.keys(), ...recorded.keys()])].sort()) {
    const path = join(folder, name);
    const [before, after, written] = [await readExactly(path), wanted.get(name), recorded.get(name)];
    const status = statusOf(before, shipped.get(name), written);
    // Even `force` does not remove a file that was never ours.
    if (status === "edited" && after === undefined && written === undefined) continue;
    const action = status === "edited" && !force ? "keep" : actionFor(status, after);
    files.push({ name, path, status, action });
    if (action !== "none" && action !== "keep") changes.push({ path, before, after });
    const lastWritten = action === "keep" ? written : after === undefined ? undefined : fingerprint(after);
    if (lastWritten !== undefined) remembered.set(name, lastWritten);
  }
  if (differ(recorded, remembered)) changes.push({ path: record, before: recordText, after: formatRecord(remembered) });
  return { owner, folder, files, changes };
}

function statusOf(content: string | undefined, shipped: string | undefined, written: string | undefined): FileStatus {
  if (content === undefined) return "missing";
  const found = fingerprint(content);
  if (shipped !== undefined && found === fingerprint(shipped)) return "current";
  return found === written ? "outdated" : "edited";
}

function actionFor(status: FileStatus, wanted: string | undefined): FileAction {
  if (wanted === undefined) return status === "missing" ? "none" : "remove";
  if (status === "missing") return "create";
  return status === "current" ? "none" : "update";
}

function differ(a: Fingerprints, b: Fingerprints): boolean {
  return formatRecord(a) !== formatRecord(b);
}

/** Keeps a BOM, so that `before` restores the file as it was. */
async function readExactly(path: string): Promise<string | undefined> {
  try {
    return (await readBytes(path))?.toString();
  } catch (cause) {
    throw new PatchlabError(`Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}

async function refuseIfStale({ path, before, after }: FileChange): Promise<void> {
  const now = await readExactly(path);
  if (now === before || now === after) return;
  throw new PatchlabError(`${path} changed while patchlab was working`, { hints: ["Run the command again"] });
}

async function backUpEditedFiles({ owner, files }: FilePlan, env: Environment): Promise<Backup[]> {
  const time = new Date().toISOString().replaceAll(":", "-");
  const folder = join(stateFolder(env), "backups", `${owner}-${time}`);
  const backups = files
    .filter(({ status, action }) => status === "edited" && action !== "keep")
    .map(({ name, path }) => ({ path, savedAs: join(folder, name) }));
  for (const { path, savedAs } of backups) {
    await mkdir(dirname(savedAs), { recursive: true, mode: 0o700 });
    await copyFile(path, savedAs);
  }
  return backups;
}

async function removeWithEmptiedFolders(path: string, top: string): Promise<void> {
  await rm(path, { force: true });
  try {
    for (let folder = dirname(path); isInside(top, folder); folder = dirname(folder)) await rmdir(folder);
  } catch (error) {
    // The climb ends at a folder that holds something else, is a symlink, or is a mount point.
    if (!hasErrorCode(error, "ENOTEMPTY", "ENOTDIR", "ENOENT", "EBUSY")) throw error;
  }
}
