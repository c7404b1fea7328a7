// The words that `pack` and `lint` share.
import { relative } from "node:path";
import type { Backup, FileChange } from "../opencode/owned-files.ts";
import { isInside } from "../support/files.ts";

export type Action = "create" | "update" | "remove";

const PAST: Readonly<Record<Action, string>> = { create: "Created", update: "Updated", remove: "Removed" };

export function actionOf({ before, after }: FileChange): Action {
  if (after === undefined) return "remove";
  return before === undefined ? "create" : "update";
}

export function describeChange(change: FileChange, dryRun: boolean): string {
  const action = actionOf(change);
  return `${dryRun ? `Would ${action}` : PAST[action]} ${shortPath(change.path)}`;
}

export function describeBackup({ path, savedAs }: Backup): string {
  return `Saved ${shortPath(path)} as ${savedAs}`;
}

export function shortPath(path: string): string {
  return (isInside(process.cwd(), path) && relative(process.cwd(), path)) || path;
}
