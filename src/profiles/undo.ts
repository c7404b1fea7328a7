// Remembers the latest change to the profiles, and takes it back.

import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import * as v from "valibot";
import type { EditOptions } from "../opencode/config-file.ts";
import { lockConfig } from "../opencode/config-file.ts";
import { applyPlan, type FileChange, type PlannedFile } from "../opencode/owned-files.ts";
import { PatchlabError } from "../support/errors.ts";
import { readBytes, readText, writeAtomically } from "../support/files.ts";
import { stateFolder } from "../support/paths.ts";
import { nameList } from "../support/text.ts";
import type { SyncOutcome } from "./outcome.ts";
import { globalConfig } from "./profiles.ts";

const FORMAT_VERSION = 1;

const Journal = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    format_version: v.literal(FORMAT_VERSION),
    is_unfinished: v.optional(v.boolean()),
    changes: v.array(v.object({ path: v.string(), before: v.optional(v.string()), after: v.optional(v.string()) })),
  }),
);

export interface UndoOptions extends EditOptions {
  /** Also takes back files that changed afterwards, after a backup. */
  readonly force?: boolean;
}

/** Records `changes` before `write` makes them. Those of a sync that was killed are undone together with them. */
export async function withUndo(
  folder: string,
  changes: readonly FileChange[],
  write: () => Promise<void>,
): Promise<void> {
  const last = v.safeParse(Journal, await readText(journalPath(folder)));
  const unfinished = last.success && last.output.is_unfinished ? last.output.changes : [];
  if (unfinished.length + changes.length === 0) return;
  const merged = new Map(unfinished.map((change) => [change.path, change]));
  for (const change of changes) {
    const earlier = merged.get(change.path);
    merged.set(change.path, earlier?.after === change.before ? { ...change, before: earlier?.before } : change);
  }
  const save = (state: { is_unfinished?: true }): Promise<void> => {
    const journal = { format_version: FORMAT_VERSION, ...state, changes: [...merged.values()] };
    // A config may hold API keys.
    return writeAtomically(journalPath(folder), JSON.stringify(journal), 0o600);
  };
  await save({ is_unfinished: true });
  await write();
  await save({});
}

export async function undo(options: UndoOptions): Promise<SyncOutcome> {
  const { force, dryRun } = options;
  const { folder } = globalConfig();
  using _held = await lockConfig(options);
  const changes: FileChange[] = [];
  const edited: PlannedFile[] = [];
  for (const { path, before, after } of (await readJournal(folder)).toReversed()) {
    const now = (await readBytes(path))?.toString();
    if (now === before) continue;
    changes.push({ path, before: now, after: before });
    if (now === after || now === undefined) continue;
    edited.push({ path, name: relative(folder, path), status: "edited", action: "update" });
  }
  if (edited.length > 0 && !force) {
    throw new PatchlabError(`Undoing would lose later changes to ${nameList(edited.map(({ path }) => path))}`, {
      hints: ["See them with: patchlab sync --undo --force --dry-run", "--force backs them up and undoes anyway"],
    });
  }
  const backups = dryRun ? [] : await applyPlan({ owner: "undo", folder, files: edited, changes });
  if (!dryRun) await rm(journalPath(folder));
  return { folder, changes, kept: [], backups, warnings: [] };
}

async function readJournal(folder: string): Promise<v.InferOutput<typeof Journal>["changes"]> {
  const path = journalPath(folder);
  const text = await readText(path);
  if (text === undefined) throw new PatchlabError("There is no sync to undo");
  const journal = v.safeParse(Journal, text);
  if (journal.success) return journal.output.changes;
  throw new PatchlabError(`${path} is damaged, or was written by a newer patchlab`, {
    hints: [`Earlier versions of the config are under ${join(stateFolder(), "backups")}`],
  });
}

function journalPath(folder: string): string {
  return join(stateFolder(), "undo", `sync-${Bun.SHA256.hash(folder, "hex").slice(0, 12)}.json`);
}
