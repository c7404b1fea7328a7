// What patchlab has to tell the agent, besides the user's prompt.

import { protectionNote } from "../protection.ts";
import { setupFailureNote } from "../provision/setup-failure.ts";
import { conflictNote } from "../rounds/notes.ts";
import type { SandboxRecord } from "../state/record.ts";
import type { LockedSandbox } from "../state/sandbox.ts";

/** The next session is told of it, such as that its files have changed. */
export function noteForAgent(sandbox: LockedSandbox, note: string): Promise<void> {
  return sandbox.update({ notes: [...sandbox.record.notes, note] });
}

/** Nothing when there is nothing to tell. */
export function agentNote(record: SandboxRecord): string | undefined {
  return (
    [setupFailureNote(record.setupFailures ?? []), protectionNote(record), ...record.notes, conflictNote(record)]
      .filter(Boolean)
      .join("\n\n") || undefined
  );
}
