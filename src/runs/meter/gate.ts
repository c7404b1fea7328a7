// Which model requests may start, and what they are charged.

import type { Charge, PricedRequest, RequestObserver, RequestOutcome } from "../../sandbox/meter/requests.ts";
import type { TurnEvent } from "../../tools/turn.ts";
import type { Budget } from "../budget.ts";

/** How long a turn that has ended waits for the figures of its last requests. */
const SETTLING_MS = 1000;

export class Gate {
  private readonly waiting = new Set<PricedRequest>();
  private readonly underWay = new Map<PricedRequest, Disposable>();
  private hasWarnedOfEstimate = false;
  private onSettled?: () => void;

  /** Without a budget, the tool's own reports count, and the requests are only a sign of life. */
  constructor(
    private readonly budget: Budget | undefined,
    private readonly emit: (event: TurnEvent) => void,
  ) {}

  observe(request: PricedRequest): RequestObserver {
    const progress = (): void => this.emit({ kind: "activity" });
    progress();
    this.waiting.add(request);
    this.admitWaiting();
    return { progress, end: (outcome) => this.end(request, outcome) };
  }

  /** Something that the agent has left running may never stop asking. */
  async settled(): Promise<void> {
    if (this.underWay.size === 0) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.onSettled = resolve;
    const timer = setTimeout(resolve, SETTLING_MS);
    await promise;
    clearTimeout(timer);
  }

  /** Requests run side by side only while the cap could pay for all of them, so it is passed by one at most. */
  private admitWaiting(): void {
    const { budget, waiting, underWay } = this;
    for (const request of waiting) {
      if (budget?.allowance?.cost !== undefined && request.most.cost === null) {
        this.emit({ kind: "unpriced", model: request.model });
        request.refuse(`this run has a cap on its cost, and ${request.model} has no known price`);
      } else if (budget?.isSpent) {
        this.emit({ kind: "capped" });
        request.refuse(`the run has reached ${budget.describeCap()}`);
      } else if (underWay.size > 0 && budget?.isPledged) {
        return;
      } else {
        underWay.set(request, budget?.reserve(request.most) ?? new DisposableStack());
        request.admit();
      }
      waiting.delete(request);
    }
  }

  private end(request: PricedRequest, outcome: RequestOutcome): void {
    this.waiting.delete(request);
    const reservation = this.underWay.get(request);
    if (!reservation) return;
    reservation[Symbol.dispose]();
    this.underWay.delete(request);
    if (outcome.kind === "rejected") this.emit(outcome);
    else if (this.budget) this.charge(this.budget, outcome);
    this.admitWaiting();
    if (this.underWay.size === 0) this.onSettled?.();
  }

  private charge(budget: Budget, { tokens, cost, isEstimate }: Charge & { readonly isEstimate: boolean }): void {
    budget.add({ tokens, cost });
    this.emit({ kind: "usage", tokens, cost });
    if (!isEstimate || this.hasWarnedOfEstimate) return;
    this.hasWarnedOfEstimate = true;
    this.emit({
      kind: "notice",
      message: "A model's reply was cut short or gave no usage, so its tokens are estimated",
    });
  }
}
