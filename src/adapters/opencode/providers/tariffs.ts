// The price of a model, as each version's catalogue writes it.

import * as v from "valibot";
import type { Price, Tariff } from "../../../tools/network.ts";

const Dollars = v.optional(v.number());
const Rates1 = v.object({ input: v.number(), output: v.number(), cache_read: Dollars, cache_write: Dollars });
const Model1 = v.object({
  cost: v.optional(
    v.object({
      ...Rates1.entries,
      tiers: v.optional(v.array(v.object({ ...Rates1.entries, tier: v.object({ size: v.number() }) })), []),
    }),
  ),
});

const Rate2 = v.object({
  price: Dollars,
  cache: v.optional(
    v.object({ read: Dollars, write: v.optional(v.union([v.number(), v.record(v.string(), v.number())])) }),
  ),
});
/** `context` becomes the size above which it holds. */
const When = v.object({
  context: v.optional(
    v.pipe(
      v.object({ gt: Dollars, gte: Dollars }),
      v.transform(({ gt, gte }) => gt ?? (gte && gte - 1)),
    ),
  ),
  service_tier: v.optional(v.object({ equals: v.optional(v.string()) })),
});
const Rates2 = v.object({
  ...Rate2.entries,
  overrides: v.optional(v.array(v.object({ ...Rate2.entries, when: When })), []),
});
/** A factor that differs between input and output is a discount, and is left out. */
const Factor = v.fallback(
  v.optional(
    v.union([
      v.number(),
      v.pipe(
        v.object({ text: v.number() }),
        v.transform(({ text }) => text),
      ),
    ]),
  ),
  undefined,
);
const Model2 = v.object({
  cost: v.optional(
    v.object({
      text: v.optional(v.object({ input: v.optional(Rates2), output: v.optional(Rates2) })),
      multipliers: v.optional(v.array(v.object({ when: When, factor: Factor })), []),
    }),
  ),
});

export const Tariff1 = v.pipe(Model1, v.transform(fromVersion1));
export const Tariff2 = v.pipe(Model2, v.transform(fromVersion2));

function fromVersion1({ cost }: v.InferOutput<typeof Model1>): Tariff | undefined {
  const priceOf = ({ input, output, cache_read, cache_write }: v.InferOutput<typeof Rates1>): Price => ({
    input,
    output,
    cacheRead: cache_read,
    cacheWrite: cache_write,
  });
  return (
    cost &&
    withTiers(
      priceOf(cost),
      cost.tiers.map((rates) => ({ above: rates.tier.size, ...priceOf(rates) })),
    )
  );
}

function fromVersion2({ cost }: v.InferOutput<typeof Model2>): Tariff | undefined {
  const { input, output } = cost?.text ?? {};
  if (input?.price === undefined) return undefined;
  const priceAbove = (size?: number): Price => {
    const [read, written] = [input, output].map((rates) => ({
      ...rates,
      ...rates?.overrides.find(({ when }) => size !== undefined && when.context === size),
    }));
    const write = read?.cache?.write;
    const cacheWrite = typeof write === "object" ? Math.min(...Object.values(write)) : write;
    return { input: read?.price ?? 0, output: written?.price ?? 0, cacheRead: read?.cache?.read, cacheWrite };
  };
  const sizes = [input, output].flatMap((rates) => rates?.overrides ?? []).flatMap(({ when }) => when.context ?? []);
  const tiers = [...new Set(sizes)].map((above) => ({ above, ...priceAbove(above) }));
  const fast = cost?.multipliers.find(({ when }) => ["priority", "fast"].includes(when.service_tier?.equals ?? ""));
  return {
    ...withTiers(priceAbove(), tiers),
    fast: fast?.factor,
  };
}

function withTiers(price: Price, tiers: NonNullable<Tariff["tiers"]>): Tariff {
  return tiers.length > 0 ? { ...price, tiers: tiers.toSorted((a, b) => a.above - b.above) } : price;
}
