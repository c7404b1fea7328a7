import { firstWords } from "../../../support/cut.ts";
import type { TurnEvent } from "../../../tools/turn.ts";
import type { ModelNotices } from "../models/notices.ts";
import { parseEvents } from "./events.ts";
import { parseReading } from "./meter/host.ts";

const KEPT_MESSAGES = 15;
const LONGEST_MESSAGE = 100_000;
/** OpenCode 1 reports an unknown model as an unexpected error. */
const MAY_MEAN_NO_MODEL = /unexpected|unavailable|no .*(model|provider)/i;

/** Turns the lines of `opencode run` into events. Errors wait for the end, when there may be a better explanation. */
export class TurnOutput {
  /** Whether the model has said or done anything. */
  hasWorked = false;
  private hasMeter = false;
  private messages: string[] = [];
  private errors: string[] = [];

  constructor(
    private readonly notices: ModelNotices,
    private readonly wantsJson: boolean,
  ) {}

  /** The meter reports before the first request, so work without a reading means that it is not loaded. */
  get isUnmetered(): boolean {
    return this.hasWorked && !this.hasMeter;
  }

  *readStdout(line: string): Iterable<TurnEvent> {
    if (this.wantsJson) yield { kind: "raw", output: `${line}\n` };
    for (const event of parseEvents(line)) {
      if (event.kind === "text" || event.kind === "action") this.hasWorked = true;
      if (event.kind === "error") this.errors = withLatest(this.errors, event.message);
      else yield event;
    }
  }

  /** The meter's readings share this stream with OpenCode's messages. */
  readStderr(line: string): TurnEvent[] {
    const reading = parseReading(line);
    if (reading) {
      this.hasMeter = true;
      return reading.kind === "model" ? this.notices.used(reading.model) : [reading];
    }
    if (Bun.stripANSI(line).trim()) this.messages = withLatest(this.messages, line);
    return [];
  }

  suggestsMissingModel(exitCode: number): boolean {
    const hasFailedAtOnce = exitCode === 1 && !this.hasWorked;
    return hasFailedAtOnce && this.errors.some((error) => MAY_MEAN_NO_MODEL.test(error));
  }

  /** The errors that OpenCode has reported, or else the end of its stderr. */
  lastWords(exitCode: number): TurnEvent[] {
    if (this.errors.length > 0) return this.errors.map((message) => ({ kind: "error", message }));
    const message = Bun.stripANSI(this.messages.join("\n")).trim();
    return message ? [{ kind: exitCode === 0 ? "notice" : "error", message }] : [];
  }
}

function withLatest(messages: readonly string[], message: string): string[] {
  return [...messages, firstWords(message, LONGEST_MESSAGE)].slice(-KEPT_MESSAGES);
}
