// The price of each model in both versions' catalogues, as one line of JSON for each provider.

import { join } from "node:path";
import * as v from "valibot";
import type { Tariff } from "../../src/sandbox/meter/catalogue.ts";
import type { Price } from "../../src/tools/network.ts";
import type { Major } from "../environment/opencode.ts";
import { extractCatalogue } from "./catalogue.ts";

export const PRICES_PATH = join(import.meta.dir, "../../src/sandbox/meter/prices.jsonl");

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

/** Where the versions differ, the later one's price holds. */
export async function makePrices(): Promise<string> {
  const all = [...(await tariffsIn(1, Model1, fromVersion1)), ...(await tariffsIn(2, Model2, fromVersion2))];
  const byProvider = Map.groupBy(all, ({ provider }) => provider);
  const lines = [...byProvider].map(([provider, rows]) => {
    const sorted = rows.toSorted((a, b) => Number(a.model > b.model) - Number(a.model < b.model));
    return `${JSON.stringify([provider, Object.fromEntries(sorted.map(({ model, tariff }) => [model, tariff]))])}\n`;
  });
  return lines.sort().join("");
}

async function tariffsIn<Model>(
  major: Major,
  schema: v.GenericSchema<unknown, Model>,
  tariffOf: (model: Model) => Tariff | undefined,
): Promise<{ provider: string; model: string; tariff: Tariff }[]> {
  const Providers = v.record(v.string(), v.object({ models: v.record(v.string(), schema) }));
  return Object.entries(v.parse(Providers, await extractCatalogue(major))).flatMap(([provider, { models }]) =>
    Object.entries(models).flatMap(([model, listing]) => {
      const tariff = tariffOf(listing);
      return tariff ? [{ provider, model, tariff }] : [];
    }),
  );
}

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
