// Runs inside OpenCode, where the requests of sub-agents can be seen and held back.

import { constants, openSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { splitVariant } from "../../../../opencode/model-choice.ts";
import { firstWords } from "../../../../support/cut.ts";
import type { Price } from "../../../../tools/network.ts";
import type { Terms } from "./protocol.ts";
import { PIPE_VARIABLE, READING_MARK, type Reading, TERMS_VARIABLE } from "./protocol.ts";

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
  /** Of each session's latest request: the user's own price, or else whether OpenCode has one. */
  private readonly priceBySession = new Map<string, Price | boolean>();

  constructor(
    private readonly send: (reading: Reading) => void,
    private readonly terms: Terms = {},
  ) {
    send({ kind: "starting" });
  }

  /** Nothing outside an unattended turn. */
  static fromEnvironment(): Meter | undefined {
    const { [PIPE_VARIABLE]: path, [TERMS_VARIABLE]: terms = "{}" } = process.env;
    if (!path) return undefined;
    const pipe = openSync(path, constants.O_WRONLY);
    const send = (reading: Reading): void => void writeSync(pipe, `${READING_MARK}${JSON.stringify(reading)}\n`);
    return new Meter(send, JSON.parse(terms));
  }

  /** Throws when the request may not start. After one refusal no request may, so that the whole turn unwinds. */
  async admit(sessionID: string, model: string, prices: PriceList): Promise<void> {
    if (!this.hasNamedModel) this.send({ kind: "model", model });
    this.hasNamedModel = true;
    // The last step's usage may still be in OpenCode's event queue.
    await sleep(1);
    this.priceBySession.set(sessionID, this.priceOf(model, prices));
    this.refusal ??= this.findRefusal(model, prices);
    this.send(this.refusal ?? { kind: "activity" });
    if (this.refusal) throw new Error("Stopped by patchlab's spending cap");
  }

  count({ sessionID, cost: stated, tokens: used }: Step): void {
    const tokens = used.input + used.output + used.reasoning + used.cache.read + used.cache.write;
    const price = this.priceBySession.get(sessionID);
    const cost = typeof price === "object" ? costAt(price, used) : stated;
    this.tokens += tokens;
    this.cost += cost;
    // No request is free of tokens, so this provider has not said what it used.
    if (tokens > 0) this.send({ kind: "usage", tokens, cost: price === false ? null : cost });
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

  private priceOf(model: string, prices: PriceList): Price | boolean {
    const own = new Map(Object.entries(this.terms.prices ?? {}));
    return own.get(model) ?? own.get(model.slice(model.indexOf("/") + 1)) ?? prices.get(model) ?? false;
  }

  private findRefusal(model: string, prices: PriceList): Reading | undefined {
    const { tokens = Infinity, cost = Infinity, laterModels = [] } = this.terms.allowance ?? {};
    const later = laterModels.map((name) => splitVariant(name).model).filter((name) => prices.has(name));
    const unpriced = [model, ...later].find((name) => !this.priceOf(name, prices));
    if (unpriced && cost !== Infinity) return { kind: "unpriced", model: unpriced };
    return this.tokens >= tokens || Number(this.cost.toFixed(10)) >= cost ? { kind: "capped" } : undefined;
  }
}

function costAt({ input, output, cacheRead = input, cacheWrite = input }: Price, used: Step["tokens"]): number {
  const cache = used.cache.read * cacheRead + used.cache.write * cacheWrite;
  return (used.input * input + cache + (used.output + used.reasoning) * output) / 1e6;
}
