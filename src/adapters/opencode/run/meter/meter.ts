// Runs inside OpenCode, where the requests of sub-agents can be seen and held back.
import { constants, openSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { splitVariant } from "../../../../opencode/model-choice.ts";
import { firstWords } from "../../../../support/cut.ts";
import type { Allowance } from "../../../../tools/turn.ts";
import { ALLOWANCE_VARIABLE, PIPE_VARIABLE, READING_MARK, type Reading } from "./protocol.ts";

export interface Step {
  readonly sessionID: string;
  readonly cost: number;
  readonly tokens: {
    readonly input: number;
    readonly output: number;
    readonly reasoning: number;
    readonly cache: { readonly read: number; readonly write: number };
  };
}

/** For each `provider/model` that OpenCode offers, whether it has a price. */
export type PriceList = ReadonlyMap<string, boolean>;

const ACTIVITY_EVERY_MS = 250;
/** A reading stays short enough to cross a pipe in one piece. */
const LONGEST_MESSAGE = 2000;

export class Meter {
  private tokens = 0;
  private cost = 0;
  private refusal?: Reading;
  private lastActivity = 0;
  private hasNamedModel = false;
  private readonly unpricedSessions = new Set<string>();

  constructor(
    private readonly send: (reading: Reading) => void,
    private readonly allowance: Allowance | undefined,
  ) {
    send({ kind: "starting" });
  }

  /** Nothing outside an unattended turn. */
  static fromEnvironment(): Meter | undefined {
    const { [PIPE_VARIABLE]: path, [ALLOWANCE_VARIABLE]: allowance } = process.env;
    if (!path) return undefined;
    const pipe = openSync(path, constants.O_WRONLY);
    const send = (reading: Reading): void => void writeSync(pipe, `${READING_MARK}${JSON.stringify(reading)}\n`);
    return new Meter(send, allowance ? JSON.parse(allowance) : undefined);
  }

  /** Throws when the request may not start. After one refusal no request may, so that the whole turn unwinds. */
  async admit(sessionID: string, model: string, prices: PriceList): Promise<void> {
    if (!this.hasNamedModel) this.send({ kind: "model", model });
    this.hasNamedModel = true;
    // The last step's usage may still be in OpenCode's event queue.
    await sleep(1);
    if (prices.get(model)) this.unpricedSessions.delete(sessionID);
    else this.unpricedSessions.add(sessionID);
    this.refusal ??= this.findRefusal(model, prices);
    this.send(this.refusal ?? { kind: "activity" });
    if (this.refusal) throw new Error("Stopped by patchlab's spending cap");
  }

  count({ sessionID, cost, tokens: { input, output, reasoning, cache } }: Step): void {
    const tokens = input + output + reasoning + cache.read + cache.write;
    this.tokens += tokens;
    this.cost += cost;
    // No request is free of tokens, so this provider has not said what it used.
    if (tokens > 0) this.send({ kind: "usage", tokens, cost: this.unpricedSessions.has(sessionID) ? null : cost });
  }

  /** `status` is that of the reply that has failed, where it is known. */
  noteRetry(message: string, at: number, status?: number): void {
    const delayMs = Math.max(0, at - Date.now());
    if (status) this.send({ kind: "rejected", status, retryAfterMs: delayMs });
    this.send({ kind: "retry", message: firstWords(message, LONGEST_MESSAGE), delayMs });
  }

  noteActivity(): void {
    if (Date.now() - this.lastActivity < ACTIVITY_EVERY_MS) return;
    this.lastActivity = Date.now();
    this.send({ kind: "activity" });
  }

  private findRefusal(model: string, prices: PriceList): Reading | undefined {
    const { tokens = Infinity, cost = Infinity, laterModels = [] } = this.allowance ?? {};
    const later = laterModels.map((name) => splitVariant(name).model).filter((name) => prices.has(name));
    const unpriced = [model, ...later].find((name) => !prices.get(name));
    if (unpriced && cost !== Infinity) return { kind: "unpriced", model: unpriced };
    return this.tokens >= tokens || Number(this.cost.toFixed(10)) >= cost ? { kind: "capped" } : undefined;
  }
}
