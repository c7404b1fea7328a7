// Keeps what happens in a session, on the host, so that it outlives the container.

import { appendFileSync, statSync } from "node:fs";
import { groupLines, lastWords } from "../../support/cut.ts";
import { messageOf } from "../../support/errors.ts";
import { Events } from "../../support/events.ts";
import { formatBytes, lastLines } from "../../support/text.ts";
import { trace } from "../../support/trace.ts";
import type { TurnEvent } from "../../tools/turn.ts";
import { printable } from "../redact.ts";
import type { Sandbox } from "../state/sandbox.ts";
import type { Happening, LogEntry } from "./entries.ts";

const LONGEST_LOG_BYTES = 8 * 1024 ** 2;
const LONGEST_TEXT = 100_000;
const LONGEST_SUMMARY = 2000;
const OUTPUT_LINES = 10;
const LONGEST_OUTPUT = 2000;
/** What a full log still takes. A session has few of these. */
const ALWAYS_KEPT: readonly Happening["kind"][] = ["check", "ended"];

/** Of the sandbox's latest session. Nothing that fails here may end the session: a full disk loses only the log. */
export class SessionLog {
  private readonly session: number;
  private readonly path: string;
  private bytes: number;

  constructor(private readonly sandbox: Sandbox) {
    this.session = sandbox.record.sessions.length;
    this.path = sandbox.store.log(this.session);
    this.bytes = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
  }

  get isFull(): boolean {
    return this.bytes > LONGEST_LOG_BYTES;
  }

  add(happening: Happening): void {
    if (this.isFull && !ALWAYS_KEPT.includes(happening.kind)) return;
    const wasFull = this.isFull;
    this.append(happening);
    if (wasFull || !this.isFull) return;
    const text = `The log has reached ${formatBytes(LONGEST_LOG_BYTES)}. From here it keeps only checks and the answer`;
    this.append({ kind: "message", level: "warning", text });
  }

  /** For a log that was full before the answer came. */
  addAnswer(answer: string): void {
    if (this.isFull && answer) this.append({ kind: "text", text: lastWords(answer, LONGEST_TEXT) });
  }

  addTurnEvent(event: TurnEvent): void {
    if (this.isFull) return;
    for (const happening of happeningsOf(event)) this.add(happening);
  }

  private append(happening: Happening): void {
    const entry: LogEntry = { session: this.session, time: new Date().toISOString(), ...this.cleaned(happening) };
    const line = `${JSON.stringify(entry)}\n`;
    this.bytes += Buffer.byteLength(line);
    try {
      appendFileSync(this.path, line, { mode: 0o600 });
    } catch (error) {
      trace(`The log is not written: ${messageOf(error)}`);
    }
  }

  /** Redacts before anything is cut, since a part of a credential is not recognised. */
  private cleaned(happening: Happening): Happening {
    const start = (text: string, length: number): string => {
      const whole = printable(this.sandbox, text);
      return whole.length > length ? `${whole.slice(0, length).toWellFormed()}…` : whole;
    };
    const end = (text: string): string =>
      lastLines(printable(this.sandbox, text), OUTPUT_LINES).slice(-LONGEST_OUTPUT).toWellFormed();
    switch (happening.kind) {
      case "model":
        return { ...happening, name: start(happening.name, LONGEST_SUMMARY) };
      case "action": {
        const { summary, output } = happening;
        return { ...happening, summary: start(summary, LONGEST_SUMMARY), output: output && end(output) };
      }
      case "check":
        return { ...happening, command: start(happening.command, LONGEST_SUMMARY) };
      default:
        return "text" in happening ? { ...happening, text: start(happening.text, LONGEST_TEXT) } : happening;
    }
  }
}

function happeningsOf(event: TurnEvent): Happening[] {
  // One event has all the lines that a program's pipe held, which may be more than an entry takes.
  const pieces = (text: string): string[] => [...groupLines(text, LONGEST_TEXT)];
  switch (event.kind) {
    case "model":
    case "text":
    case "action":
      return [event];
    case "usage":
      return [{ kind: "usage", tokens: event.tokens, cost: event.cost }];
    case "raw":
      return pieces(event.output).map((text) => ({ kind: "output", text }));
    case "notice":
      return pieces(event.message).map((text) => ({ kind: "message", level: "info", text }));
    case "warning":
    case "error":
      return [{ kind: "message", level: event.kind, text: event.message }];
    case "retry":
      return [{ kind: "message", level: "warning", text: `The provider failed: ${event.message}` }];
    default:
      return [];
  }
}

/** For a worker that nobody listens to any more. */
export function eventsIntoLog(sandbox: Sandbox): Events {
  return new Events((event) => {
    if (!("hints" in event)) return;
    const text = [event.message.trim(), ...event.hints].join("\n  ");
    new SessionLog(sandbox).add({ kind: "message", level: event.kind, text });
  });
}
