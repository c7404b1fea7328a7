import type { Allowance } from "../tools/turn.ts";

export interface Caps {
  readonly tokens?: number;
  /** In US dollars. */
  readonly cost?: number;
}

/** Null is "not known", which is never the same as zero. */
export interface Spending {
  readonly tokens: number | null;
  readonly cost: number | null;
}

export const UNKNOWN_SPENDING: Spending = { tokens: null, cost: null };

/** One unpriced request makes the cost unknown. A part that reported nothing at all is left out. */
export function total(parts: readonly Spending[]): Spending {
  const counted = parts.filter(({ tokens }) => tokens !== null);
  if (counted.length === 0) return UNKNOWN_SPENDING;
  const sum = (key: keyof Spending): number => counted.reduce((sofar, part) => sofar + (part[key] ?? 0), 0);
  return { tokens: sum("tokens"), cost: counted.some(({ cost }) => cost === null) ? null : rounded(sum("cost")) };
}

/** What a whole run has spent, against its caps. */
export class Budget {
  private spent = UNKNOWN_SPENDING;

  constructor(
    private readonly caps: Caps,
    private readonly models: readonly string[],
  ) {}

  add(spending: Spending): void {
    this.spent = total([this.spent, spending]);
  }

  /** Nothing when there are no caps. */
  get allowance(): Allowance | undefined {
    const { tokens, cost } = this.caps;
    if (tokens === undefined && cost === undefined) return undefined;
    return {
      tokens: tokens && tokens - (this.spent.tokens ?? 0),
      cost: cost && rounded(cost - (this.spent.cost ?? 0)),
      laterModels: this.models,
    };
  }

  /** Nothing is left for another request. */
  get isSpent(): boolean {
    return this.leastLeft <= 0;
  }

  get isOverspent(): boolean {
    return this.leastLeft < 0;
  }

  describeCap(): string {
    const { tokens, cost } = this.caps;
    return (this.allowance?.tokens ?? 1) <= 0 || cost === undefined ? `--max-tokens ${tokens}` : `--max-cost ${cost}`;
  }

  private get leastLeft(): number {
    return Math.min(this.allowance?.tokens ?? Infinity, this.allowance?.cost ?? Infinity);
  }
}

/** Sheds the noise of adding binary fractions. */
function rounded(dollars: number): number {
  return Number(dollars.toFixed(10));
}
