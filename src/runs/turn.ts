// One prompt on its way to an answer.

import { unpriced } from "../sandbox/meter/caps.ts";
import { printable, redact } from "../sandbox/redact.ts";
import type { ActiveSession } from "../sandbox/session/session.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { ExitCode } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { formatDuration } from "../support/text.ts";
import type { Action, TurnEvent, TurnRequest } from "../tools/turn.ts";
import type { Spending } from "./budget.ts";
import { type Budget, total, UNKNOWN_SPENDING } from "./budget.ts";
import { CapStop } from "./cap-stop.ts";
import { Pace } from "./pace.ts";
import { synthesisPrompt } from "./prompts.ts";
import { type Alarm, Watchdog } from "./watchdog.ts";

const KEPT_RAW_CHARACTERS = 100_000;
const LONGEST_ANSWER = 4 * 1024 ** 2;
const LONGEST_ACTION = 105;
const LONGEST_RETRY_REASON = 500;
/** The sessions that have said which model answers, which each of their turns reports again. */
const NAMED_MODELS = new WeakSet<ActiveSession>();

export interface TurnContext {
  readonly sandbox: Sandbox;
  readonly session: ActiveSession;
  readonly budget: Budget;
  readonly events: Events;
  readonly idleMs?: number;
}

/** Why the provider turned the last request away. */
export type Rejection =
  { readonly kind: "rate-limited"; readonly retryAfterMs?: number } | { readonly kind: "key-refused" };

export type TurnEnding =
  | { readonly kind: "finished" }
  /** A request was held back, because the budget is spent. */
  | { readonly kind: "capped" }
  /** The watchdog ended it. */
  | { readonly kind: "stopped"; readonly alarm: Alarm; readonly rejection?: Rejection }
  | {
      readonly kind: "failed";
      readonly exitCode: number;
      readonly error?: string;
      readonly lacksModel: boolean;
      readonly rejection?: Rejection;
    }
  /** The run cannot go on, with any candidate. */
  | { readonly kind: "aborted"; readonly failure: unknown };

/** However a turn ends, what it has spent is known. */
export interface TurnOutcome {
  readonly ending: TurnEnding;
  readonly conversation?: string;
  /** The text after the last action. */
  readonly answer: string;
  /** The end of what the tool printed itself. */
  readonly rawOutput: string;
  readonly spending: Spending;
}

/** Takes a turn, and a second one if the agent ends the first without a word. */
export async function askAgent(context: TurnContext, request: TurnRequest): Promise<TurnOutcome> {
  const { session, budget, events } = context;
  const first = await takeTurn(context, request);
  const { conversation } = first;
  if (first.ending.kind !== "finished" || first.answer || !conversation || session.signal.aborted) return first;
  if (budget.isSpent) return { ...first, ending: { kind: "capped" } };

  events.info("The agent ended without an answer; asking for one");
  const prompt = synthesisPrompt(request.prompt);
  const second = await takeTurn(context, { ...request, conversation, files: [], prompt });
  if (second.ending.kind === "finished" && !second.answer) events.warn("The agent gave no answer");
  return {
    ...second,
    conversation,
    rawOutput: (first.rawOutput + second.rawOutput).slice(-KEPT_RAW_CHARACTERS),
    spending: total([first.spending, second.spending]),
  };
}

async function takeTurn(context: TurnContext, request: TurnRequest): Promise<TurnOutcome> {
  const { session, budget, events, idleMs, sandbox } = context;
  using watchdog = new Watchdog("The agent", idleMs);
  using cap = new CapStop();
  const stop = AbortSignal.any([watchdog.signal, cap.signal]);
  const pace = new Pace(events, AbortSignal.any([stop, session.signal]));
  const reader = new TurnReader({ ...context, events: pace.events });
  const listen = async (): Promise<void> => {
    for await (const whole of session.turn({ ...request, allowance: budget.allowance })) {
      const event = shortened(whole, sandbox);
      watchdog.observe(event);
      // The errors of a tool that we are stopping say nothing new.
      const isStopping = session.signal.aborted || stop.aborted || reader.heldBack;
      if (event.kind !== "error" || !isStopping) reader.read(event);
      if (reader.heldBack || budget.isOverspent) cap.startGrace();
      if (events.backlog()) await watchdog.pauseFor(pace.waitForReader());
    }
  };
  try {
    await session.supervise(listen(), stop);
  } catch (failure) {
    return reader.outcome({ kind: "aborted", failure });
  }
  const { alarm } = watchdog;
  if (alarm) events.error(alarm.message);
  return reader.outcome(
    reader.heldBack ?? (alarm ? { kind: "stopped", alarm, rejection: reader.rejection } : reader.ownEnding),
  );
}

/** Passes a turn's events on, and keeps what its outcome needs. */
class TurnReader {
  /** Set once the tool has held a request back. */
  heldBack?: TurnEnding;
  /** Until a later request succeeds. */
  rejection?: Rejection;
  private exitCode: number = ExitCode.done;
  private error?: string;
  private lacksModel = false;
  private conversation?: string;
  private spending = UNKNOWN_SPENDING;
  private rawOutput = "";
  private readonly texts: string[] = [];
  private textLength = 0;

  constructor(private readonly context: TurnContext) {}

  /** By the tool's own account. */
  get ownEnding(): TurnEnding {
    const { exitCode, error, lacksModel, rejection } = this;
    return exitCode === 0 ? { kind: "finished" } : { kind: "failed", exitCode, error, lacksModel, rejection };
  }

  outcome(ending: TurnEnding): TurnOutcome {
    const { conversation, rawOutput, spending } = this;
    return { ending, conversation, answer: this.texts.join("\n\n"), rawOutput, spending };
  }

  read(event: TurnEvent): void {
    const { events } = this.context;
    switch (event.kind) {
      case "conversation":
        this.conversation ??= event.id;
        break;
      case "model":
        if (!NAMED_MODELS.has(this.context.session)) events.info(`Model: ${event.name}`);
        NAMED_MODELS.add(this.context.session);
        break;
      case "text":
        if (this.textLength + event.text.length > LONGEST_ANSWER) this.narrate();
        this.texts.push(event.text);
        this.textLength += event.text.length + 1;
        break;
      case "action":
        // What came before an action was narration, not the answer.
        this.narrate();
        events.info(`> ${event.summary}${failureNote(event)}`);
        break;
      case "notice":
        events.info(event.message);
        break;
      case "warning":
        events.warn(event.message);
        break;
      case "error":
        this.error = event.message;
        this.lacksModel ||= event.lacksModel === true;
        events.error(event.message);
        break;
      case "raw":
        this.rawOutput = (this.rawOutput + event.output).slice(-KEPT_RAW_CHARACTERS);
        events.output(event.output);
        break;
      case "usage":
        this.spending = total([this.spending, event]);
        this.rejection = undefined;
        break;
      case "rejected":
        this.rejection = rejectionOf(event.status, event.retryAfterMs);
        break;
      case "retry":
        events.info(`The provider failed; ${nextTry(event.delayMs)}: ${event.message}`);
        break;
      case "capped":
        this.heldBack ??= { kind: "capped" };
        break;
      case "unpriced":
        if (this.heldBack?.kind !== "aborted") this.heldBack = { kind: "aborted", failure: unpriced(event.model) };
        break;
      case "exit":
        this.exitCode = event.code;
    }
  }

  private narrate(): void {
    for (const narration of this.texts.splice(0)) this.context.events.info(narration.trim());
    this.textLength = 0;
  }
}

function failureNote({ exitCode, hasFailed }: Action): string {
  if (exitCode) return ` (exit code ${exitCode})`;
  return hasFailed ? " (failed)" : "";
}

function nextTry(delayMs: number | undefined): string {
  return delayMs === undefined ? "trying again" : `next try in ${formatDuration(delayMs)}`;
}

function rejectionOf(status: number, retryAfterMs: number | undefined): Rejection | undefined {
  if (status === 429) return { kind: "rate-limited", retryAfterMs };
  return status === 401 || status === 403 ? { kind: "key-refused" } : undefined;
}

/** Redacts before anything is cut, since a part of a credential is not recognised. */
function shortened(event: TurnEvent, sandbox: Sandbox): TurnEvent {
  const line = (text: string, length: number): string =>
    printable(sandbox, text).replace(/\s+/g, " ").trim().slice(0, length).toWellFormed();
  if (event.kind === "action") return { ...event, summary: line(event.summary, LONGEST_ACTION) };
  if (event.kind === "model") return { ...event, name: line(event.name, LONGEST_ACTION) };
  if (event.kind === "retry") return { ...event, message: line(event.message, LONGEST_RETRY_REASON) };
  return event.kind === "raw" ? { ...event, output: redact(sandbox, event.output) } : event;
}
