import type { TurnEvent } from "../../tools/turn.ts";
import { total } from "../budget.ts";

/** Holds the meter's events until a turn reads them. It keeps one of each kind, so the container cannot fill it. */
export class Mailbox {
  private readonly events = new Map<TurnEvent["kind"], TurnEvent>();
  private wake?: () => void;

  put(event: TurnEvent): void {
    const earlier = this.events.get(event.kind);
    const sum = earlier?.kind === "usage" && event.kind === "usage" ? total([earlier, event]) : undefined;
    this.events.delete(event.kind);
    this.events.set(event.kind, sum ? { kind: "usage", tokens: sum.tokens ?? 0, cost: sum.cost } : event);
    this.wake?.();
  }

  take(): TurnEvent[] {
    const events = [...this.events.values()];
    this.events.clear();
    return events;
  }

  /** Yields the events of `source`, and its own as they come. */
  async *merge(source: AsyncIterable<TurnEvent>): AsyncIterable<TurnEvent> {
    const iterator = source[Symbol.asyncIterator]();
    try {
      for (;;) {
        let hasArrived = false;
        const next = iterator.next();
        const arrive = (): void => {
          hasArrived = true;
          this.wake?.();
        };
        next.then(arrive, arrive);
        do {
          if (this.events.size === 0) await this.arrival();
          yield* this.take();
        } while (!hasArrived);
        const { done, value } = await next;
        if (done) return;
        yield value;
      }
    } finally {
      // Not awaited: the source may be waiting for a tool that has yet to be stopped.
      iterator.return?.().catch(() => {});
    }
  }

  private arrival(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }
}
