import type { Backup, FileChange } from "../opencode/owned-files.ts";

/** What a sync, a deletion or an undo has done, or would do. */
export interface SyncOutcome {
  readonly folder: string;
  /** In the order in which they are made. */
  readonly changes: readonly FileChange[];
  /** Files that we ship but did not replace, because they hold somebody else's text. */
  readonly kept: readonly string[];
  readonly backups: readonly Backup[];
  readonly warnings: readonly string[];
}
