import { formatDuration } from "../support/text.ts";
import type { TurnEvent } from "../tools/turn.ts";

/** Why something was stopped. */
export interface Alarm {
  readonly kind: "silence" | "provider";
  readonly message: string;
}

const START_UP_MS = 60_000;
/** How long a provider may keep failing. A tool may obey any `Retry-After`. */
const PATIENCE_MS = 120_000;

/** Aborts its signal when a turn or a check goes silent, or when the provider fails for too long. */
export class Watchdog implements Disposable {
  alarm?: Alarm;
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private timer?: Timer;
  private outage?: { readonly since: number; readonly message: string };

  constructor(
    private readonly subject: string,
    private readonly idleMs: number | undefined,
  ) {
    this.feed();
  }

  feed(graceMs = 0): void {
    clearTimeout(this.timer);
    if (this.idleMs === undefined) return;
    const waitMs = Math.max(this.idleMs, graceMs);
    this.timer = setTimeout(() => {
      const cause = this.outage ? `, after the provider failed with: ${this.outage.message}` : "";
      this.raise("silence", `${this.subject} was silent for ${formatDuration(waitMs)}${cause}`);
    }, waitMs);
  }

  observe(event: TurnEvent, now: number = performance.now()): void {
    this.feed(event.kind === "starting" ? START_UP_MS : 0);
    if (["usage", "text", "action"].includes(event.kind)) this.outage = undefined;
    if (event.kind !== "retry") return;
    this.outage = { since: this.outage?.since ?? now, message: event.message };
    if (now + (event.delayMs ?? 0) - this.outage.since <= PATIENCE_MS) return;
    const wait = event.delayMs === undefined ? "" : `, and the next try would be in ${formatDuration(event.delayMs)}`;
    this.raise("provider", `The provider is failing${wait}: ${event.message}`);
  }

  /** Time in which we do not listen is not silence. */
  async pauseFor(waiting: Promise<unknown>): Promise<void> {
    clearTimeout(this.timer);
    await waiting;
    this.feed();
  }

  [Symbol.dispose](): void {
    clearTimeout(this.timer);
  }

  private raise(kind: Alarm["kind"], message: string): void {
    this.alarm ??= { kind, message };
    this.controller.abort();
  }
}
