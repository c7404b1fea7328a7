import { Events } from "../support/events.ts";

/** What a turn may still add to the backlog while it is being stopped. */
const MOST_LAST_CHARACTERS = 1024 ** 2;

/** Holds a turn to the pace of whoever reads our output. A reader that has stalled does not keep it from stopping. */
export class Pace {
  /** For the turn's own events. */
  readonly events: Events;
  private room = MOST_LAST_CHARACTERS;

  constructor(
    private readonly reader: Events,
    private readonly stop: AbortSignal,
  ) {
    this.events = new Events((event) => {
      if (this.room <= 0) return;
      reader.emit(event);
      if (stop.aborted && reader.backlog()) this.room -= event.message.length + 1;
      if (this.room <= 0) reader.warn("The agent's last output is left out, because it was not being read");
    });
  }

  async waitForReader(): Promise<void> {
    if (this.stop.aborted) return;
    const { promise: stopped, resolve } = Promise.withResolvers<unknown>();
    this.stop.addEventListener("abort", resolve);
    await Promise.race([this.reader.backlog(), stopped]);
    this.stop.removeEventListener("abort", resolve);
  }
}
