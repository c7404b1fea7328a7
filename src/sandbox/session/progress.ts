// How the running session is doing. It changes often, so it is kept beside the record, which gets it at the end.

import * as v from "valibot";
import { messageOf } from "../../support/errors.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import type { Parsed } from "../../support/schemas.ts";
import { trace } from "../../support/trace.ts";
import type { Usage } from "../../tools/turn.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { SessionSummary } from "../state/session-record.ts";

const Progress = v.object({
  formatVersion: v.literal(1),
  session: v.number(),
  /** A TUI wants input. */
  isWaiting: v.boolean(),
  ...SessionSummary.entries,
});
export type Progress = Parsed<typeof Progress>;

/** Nothing unless it is of the latest session. */
export async function readProgress({ store, record }: Sandbox): Promise<Progress | undefined> {
  const progress = await readJson(Progress, store.path("progress.json")).catch(() => undefined);
  return progress?.session === record.sessions.length ? progress : undefined;
}

export class ProgressFile {
  private progress: Progress;
  private written?: Progress;
  private writing: Promise<void> = Promise.resolve();

  constructor(private readonly sandbox: Sandbox) {
    this.progress = { formatVersion: 1, session: sandbox.record.sessions.length, isWaiting: false };
  }

  get current(): Progress {
    return this.progress;
  }

  /** Resolves once all changes are stored, or have failed to be. */
  get stored(): Promise<void> {
    return this.writing;
  }

  set(changes: Partial<Progress>): void {
    const isQueued = this.written !== undefined && this.written !== this.progress;
    this.progress = { ...this.progress, ...changes };
    if (!isQueued) this.writing = this.writing.then(() => this.write());
  }

  addUsage({ tokens, cost }: Usage): void {
    const { tokens: earlierTokens = 0, cost: earlierCost = 0 } = this.progress;
    this.set({
      tokens: earlierTokens + tokens,
      cost: cost === null || earlierCost === null ? null : earlierCost + cost,
    });
  }

  private async write(): Promise<void> {
    if (this.written === this.progress) return;
    this.written = this.progress;
    await writePrivateJson(this.sandbox.store.path("progress.json"), this.progress).catch((error) =>
      trace(`The progress is not written: ${messageOf(error)}`),
    );
  }
}
