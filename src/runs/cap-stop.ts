/** Enough for a tool that keeps to its allowance to report its last requests and end. */
const GRACE_MS = 4000;

/** Aborts its signal when a turn goes on after the budget is spent. */
export class CapStop implements Disposable {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private timer?: Timer;

  startGrace(): void {
    this.timer ??= setTimeout(() => this.controller.abort(), GRACE_MS);
  }

  [Symbol.dispose](): void {
    clearTimeout(this.timer);
  }
}
