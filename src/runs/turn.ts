import type { Agent } from "../sandbox/session/session.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { ExitCode, UsageError } from "../support/errors.ts";
import type { TurnEvent, TurnRequest } from "../tools/turn.ts";
import { type Budget, total, UNKNOWN_SPENDING } from "./budget.ts";
import { synthesisPrompt } from "./prompts.ts";
import { printable, redact } from "./redact.ts";
import { formatDuration } from "./report/wording.ts";
import type { Narrator } from "./request.ts";
import { type Alarm, Watchdog } from "./watchdog.ts";

const KEPT_RAW_CHARACTERS = 100_000;
const LONGEST_ACTION = 105;
const LONGEST_RETRY_REASON = 500;

export interface Setting {
  readonly sandbox: Sandbox;
  readonly agent: Agent;
  readonly budget: Budget;
  readonly narrator: Narrator;
  readonly idleMs?: number;
}

/** One prompt on its way to an answer. It knows what was spent however the prompt ends. */
export class Exchange {
  exitCode: number = ExitCode.done;
  conversation?: string;
  spending = UNKNOWN_SPENDING;
  wasCapped = false;
  lacksModel = false;
  alarm?: Alarm;
  error?: string;
  /** The end of what the tool printed itself. */
  rawOutput = "";
  private texts: string[] = [];
  private unpricedModel?: string;

  constructor(private readonly setting: Setting) {}

  /** The text after the last action. */
  get answer(): string {
    return this.texts.join("\n\n");
  }

  async run(request: TurnRequest): Promise<void> {
    const { agent, budget, narrator } = this.setting;
    await this.turn(request);
    const { conversation } = this;
    if (this.exitCode !== 0 || this.alarm || this.answer || !conversation || agent.signal.aborted) return;
    this.wasCapped ||= budget.isSpent;
    if (this.wasCapped) return;

    narrator.info("The agent ended without an answer; asking for one");
    await this.turn({ ...request, conversation, files: [], prompt: synthesisPrompt(request.prompt) });
    if (this.exitCode === 0 && !this.answer) narrator.warn("The agent gave no answer");
  }

  private async turn(request: TurnRequest): Promise<void> {
    const { agent, budget, narrator, idleMs, sandbox } = this.setting;
    using watchdog = new Watchdog("The agent", idleMs);
    const listen = async (): Promise<void> => {
      for await (const whole of agent.turn({ ...request, allowance: budget.allowance })) {
        const event = shortened(whole, sandbox);
        watchdog.observe(event);
        // The errors of a tool that we are stopping say nothing new.
        const isStopping = agent.signal.aborted || watchdog.alarm || this.wasCapped || this.unpricedModel;
        if (event.kind !== "error" || !isStopping) this.note(event);
      }
    };
    await agent.supervise(listen(), watchdog.signal);
    this.alarm = watchdog.alarm;
    if (this.alarm) narrator.error(this.alarm.message);
    if (this.unpricedModel) {
      throw new UsageError(
        `--max-cost cannot be kept to, because ${this.unpricedModel} has no known price`,
        "Use --max-tokens, or give the model a cost in your OpenCode config",
      );
    }
  }

  private note(event: TurnEvent): void {
    const { budget, narrator } = this.setting;
    switch (event.kind) {
      case "conversation":
        this.conversation ??= event.id;
        break;
      case "text":
        this.texts.push(event.text);
        break;
      case "action":
        // What came before an action was narration, not the answer.
        for (const narration of this.texts.splice(0)) narrator.info(narration.trim());
        narrator.info(`> ${event.summary}${event.hasFailed ? " (failed)" : ""}`);
        break;
      case "notice":
        narrator.info(event.message);
        break;
      case "warning":
        narrator.warn(event.message);
        break;
      case "error":
        this.error = event.message;
        this.lacksModel ||= event.lacksModel === true;
        narrator.error(event.message);
        break;
      case "raw":
        this.rawOutput = (this.rawOutput + event.output).slice(-KEPT_RAW_CHARACTERS);
        narrator.raw(event.output);
        break;
      case "usage":
        this.spending = total([this.spending, event]);
        budget.add(event);
        break;
      case "retry":
        narrator.info(`The provider failed; next try in ${formatDuration(event.delayMs)}: ${event.message}`);
        break;
      case "capped":
        this.wasCapped = true;
        break;
      case "unpriced":
        this.unpricedModel ??= event.model;
        break;
      case "exit":
        this.exitCode = event.code;
    }
  }
}

/** Redacts before anything is cut, since a part of a credential is not recognised. */
function shortened(event: TurnEvent, sandbox: Sandbox): TurnEvent {
  const line = (text: string, length: number): string =>
    printable(sandbox, text).replace(/\s+/g, " ").trim().slice(0, length).toWellFormed();
  if (event.kind === "action") return { ...event, summary: line(event.summary, LONGEST_ACTION) };
  if (event.kind === "retry") return { ...event, message: line(event.message, LONGEST_RETRY_REASON) };
  return event.kind === "raw" ? { ...event, output: redact(sandbox, event.output) } : event;
}
