// The model requests that pass a sandbox's proxy, with their prices.

import type { Ask, Reading, Rejected } from "../../proxy/meter/protocol.ts";
import { NO_COUNTS } from "../../proxy/meter/protocol.ts";
import { unseenOutput } from "../../proxy/meter/tally.ts";
import { planRoutes } from "../network/routes.ts";
import type { ReadySandbox } from "../session/request.ts";
import { PriceList, tokensIn } from "./price-list.ts";

export interface Charge {
  readonly tokens: number;
  readonly cost: number | null;
}

export interface PricedRequest {
  readonly model: string;
  /** If it writes all that it may. The cost is null when the model has no known price. */
  readonly most: Charge;
  admit(): void;
  refuse(reason: string): void;
}

export interface RequestObserver {
  /** A part of the reply has arrived. */
  progress(): void;
  /** The outcome means nothing for a request that was never admitted. */
  end(outcome: RequestOutcome): void;
}

export type RequestOutcome = Rejected | (Charge & { readonly kind: "charged"; readonly isEstimate: boolean });

/** Until the result is disposed of, the proxy lets no model request start that is not admitted. */
export async function watchRequests(
  { sandbox, session }: ReadySandbox,
  observe: (request: PricedRequest) => RequestObserver,
): Promise<Disposable> {
  const { modelServers, isMetered } = session.needs;
  const routes = planRoutes(sandbox.id, sandbox.record.network, session.needs);
  if (!routes.some(({ kind }) => kind === "model")) return new DisposableStack();
  // Loaded only here, as `node:net` would slow the start of every other run.
  const { listenToProxy } = await import("../../proxy/meter/listen.ts");
  const prices = isMetered ? await PriceList.of(sandbox.app, modelServers) : undefined;
  return listenToProxy(sandbox.store.folder, (ask, answer) => {
    const chargeFor = (reading: Reading): Charge => ({
      tokens: tokensIn(reading.counts),
      cost: prices?.costOf(ask, reading) ?? null,
    });
    let admittedAt = performance.now();
    const mostInput = ask.hasUnseenInput ? Number.MAX_SAFE_INTEGER : ask.estimatedInput;
    const observer = observe({
      model: ask.model,
      most: chargeFor(estimate(mostInput, ask.mostOutput)),
      admit() {
        admittedAt = performance.now();
        answer({});
      },
      refuse: (refusal) => answer({ refusal }),
    });
    let last: Reading | Rejected = estimate(ask.estimatedInput, 0);
    return {
      report(message) {
        last = message;
        observer.progress();
      },
      end() {
        if (last.kind === "rejected") return observer.end(last);
        const reading = broughtUpToDate(last, ask, performance.now() - admittedAt);
        observer.end({ kind: "charged", ...chargeFor(reading), isEstimate: reading.isEstimate });
      },
    };
  });
}

function estimate(input: number, output: number): Reading {
  return { kind: "reading", counts: { ...NO_COUNTS, input, output }, isEstimate: true, isUnfinished: true };
}

/** The proxy has no last word when it is killed, or when the run ends first. */
function broughtUpToDate(reading: Reading, ask: Ask, elapsedMs: number): Reading {
  if (!reading.isUnfinished) return reading;
  const output = Math.max(reading.counts.output, unseenOutput(ask, elapsedMs));
  return { ...reading, counts: { ...reading.counts, output } };
}
