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

const UNITS = ["tokens", "cost"] as const;
type Unit = (typeof UNITS)[number];

export const UNKNOWN_SPENDING: Spending = { tokens: null, cost: null };

/** One unpriced request makes the cost unknown. A part that reported nothing at all is left out. */
export function total(parts: readonly Spending[]): Spending {
  const counted = parts.filter(({ tokens }) => tokens !== null);
  if (counted.length === 0) return UNKNOWN_SPENDING;
  const sum = (key: keyof Spending): number => counted.reduce((sofar, part) => sofar + (part[key] ?? 0), 0);
  return { tokens: sum("tokens"), cost: counted.some(({ cost }) => cost === null) ? null : rounded(sum("cost")) };
}

/** What a run has spent, against its caps and against those that it shares with other runs. */
export class Budget {
  private own = UNKNOWN_SPENDING;
  /** Unlike in `own`, an unpriced request does not hide what the others cost. */
  private readonly used = { tokens: 0, cost: 0 };
  private readonly reservations = new Set<Spending>();
  private flagPrefix = "--max";

  constructor(
    private readonly caps: Caps,
    private readonly models: readonly string[],
    private readonly parent?: Budget,
  ) {}

  /** The parent of several runs' budgets, for `--max-total-tokens` and `--max-total-cost`. */
  static shared(caps: Caps): Budget {
    const budget = new Budget(caps, []);
    budget.flagPrefix = "--max-total";
    return budget;
  }

  get spent(): Spending {
    return this.own;
  }

  add(spending: Spending): void {
    this.own = total([this.own, spending]);
    for (const unit of UNITS) this.used[unit] = rounded(this.used[unit] + (spending[unit] ?? 0));
    this.parent?.add(spending);
  }

  /** Sets aside the most that a request under way can spend. */
  reserve(most: Spending): Disposable {
    const reservation = { ...most };
    const { lineage } = this;
    for (const { reservations } of lineage) reservations.add(reservation);
    return {
      [Symbol.dispose]() {
        for (const { reservations } of lineage) reservations.delete(reservation);
      },
    };
  }

  /** Nothing when there are no caps. */
  get allowance(): Allowance | undefined {
    const [tokens, cost] = UNITS.map((unit) => this.left(unit)).map((left) => (left === Infinity ? undefined : left));
    return tokens === undefined && cost === undefined ? undefined : { tokens, cost, laterModels: this.models };
  }

  /** Nothing is left for another request. */
  get isSpent(): boolean {
    return UNITS.some((unit) => this.left(unit) <= 0);
  }

  get isOverspent(): boolean {
    return UNITS.some((unit) => this.left(unit) < 0);
  }

  /** The requests under way could spend all that is left. */
  get isPledged(): boolean {
    return this.lineage.some((budget) => {
      const reserved = (unit: Unit): number => [...budget.reservations].reduce((sum, one) => sum + (one[unit] ?? 0), 0);
      return UNITS.some((unit) => budget.ownLeft(unit) <= reserved(unit));
    });
  }

  /** The cap that has been reached, as the user wrote it. */
  describeCap(): string {
    const caps = this.lineage.flatMap((budget) =>
      UNITS.filter((unit) => budget.caps[unit] !== undefined).map((unit) => ({
        flag: `${budget.flagPrefix}-${unit} ${budget.caps[unit]}`,
        isReached: budget.ownLeft(unit) <= 0,
      })),
    );
    return (caps.find(({ isReached }) => isReached) ?? caps.at(-1))?.flag ?? "its cap";
  }

  private get lineage(): Budget[] {
    return [this, ...(this.parent?.lineage ?? [])];
  }

  private left(unit: Unit): number {
    return Math.min(...this.lineage.map((budget) => budget.ownLeft(unit)));
  }

  private ownLeft(unit: Unit): number {
    return rounded((this.caps[unit] ?? Infinity) - this.used[unit]);
  }
}

/** Sheds the noise of adding binary fractions. */
function rounded(dollars: number): number {
  return Number(dollars.toFixed(10));
}
