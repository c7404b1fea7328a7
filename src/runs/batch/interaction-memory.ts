import type { App } from "../../sandbox/app.ts";
import { Events } from "../../support/events.ts";

/** Each question is asked once and each warning given once, however many tasks meet it. */
export class InteractionMemory {
  private readonly answers = new Map<string, Promise<boolean>>();
  private readonly warnings = new Set<string>();

  constructor(private readonly app: App) {}

  /** Before the first task. */
  asking(): App {
    const { confirm, events } = this.app;
    const ask = confirm && ((question: string) => this.answers.getOrInsertComputed(question, confirm));
    return { ...this.app, events: this.withoutRepeats(events), confirm: ask };
  }

  /** For a task, which asks nobody: a new question gets a no. Its progress goes to `events`. */
  replaying(events: Events): App {
    const confirm = this.answers.size > 0 ? async (question: string) => this.answers.get(question) ?? false : undefined;
    return { ...this.app, events: this.withoutRepeats(events), confirm };
  }

  private withoutRepeats(progress: Events): Events {
    return new Events((event) => {
      if (event.kind !== "warning") return progress.emit(event);
      if (!this.warnings.has(event.message)) this.app.events.emit(event);
      this.warnings.add(event.message);
    }, progress.backlog);
  }
}
