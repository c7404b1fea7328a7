// A provider that limits the rate slows a batch down: fewer tasks run at once, and the refused ones wait and go on.

import { setTimeout as delay } from "node:timers/promises";

const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 5 * 60_000;
/** An account with no credit left answers as one that is only too fast. */
const PATIENCE_MS = 60 * 60_000;

export class Throttle {
  /** How many tasks may run at once. */
  limit: number;
  private pausedUntil = 0;
  private pauses = 0;
  private limitedSince?: number;

  constructor(private readonly jobs: number) {
    this.limit = jobs;
  }

  /** Nothing has got through for so long that waiting is no cure. */
  get hasGivenUp(): boolean {
    return this.limitedSince !== undefined && Date.now() - this.limitedSince > PATIENCE_MS;
  }

  /** Returns how long the refused task should wait. Those that are refused during one pause count once. */
  noteRefusal(retryAfterMs: number | undefined, now = Date.now()): number {
    this.limitedSince ??= now;
    if (now >= this.pausedUntil) {
      this.limit = Math.ceil(this.limit / 2);
      const backOffMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.pauses++);
      this.pausedUntil = now + Math.min(PATIENCE_MS, Math.max(retryAfterMs ?? backOffMs, backOffMs / 10));
    }
    // Spread out, so that they do not all ask again at the same moment.
    return (this.pausedUntil - now) * (1 + Math.random() / 2);
  }

  noteSuccess(): void {
    this.limitedSince = undefined;
    this.pauses = 0;
    this.limit = Math.min(this.jobs, this.limit + 1);
  }

  /** Before another task starts. */
  async pause(signal: AbortSignal): Promise<void> {
    const waitMs = this.pausedUntil - Date.now();
    if (waitMs > 0) await delay(waitMs, undefined, { signal }).catch(() => {});
  }
}
