// The price of each model in both versions' catalogues, as one line of JSON for each provider.

import { join } from "node:path";
import * as v from "valibot";
import { Tariff1, Tariff2 } from "../../src/adapters/opencode/providers/tariffs.ts";
import type { Tariff } from "../../src/tools/network.ts";
import type { Major } from "../environment/opencode.ts";
import { extractCatalogue } from "./catalogue.ts";

export const PRICES_PATH = join(import.meta.dir, "../../src/sandbox/meter/prices.jsonl");

/** Where the versions differ, the later one's price holds. */
export async function makePrices(): Promise<string> {
  const all = [...(await tariffsIn(1, Tariff1)), ...(await tariffsIn(2, Tariff2))];
  const byProvider = Map.groupBy(all, ({ provider }) => provider);
  const lines = [...byProvider].map(([provider, rows]) => {
    const sorted = rows.toSorted((a, b) => Number(a.model > b.model) - Number(a.model < b.model));
    return `${JSON.stringify([provider, Object.fromEntries(sorted.map(({ model, tariff }) => [model, tariff]))])}\n`;
  });
  return lines.sort().join("");
}

async function tariffsIn(
  major: Major,
  schema: v.GenericSchema<unknown, Tariff | undefined>,
): Promise<{ provider: string; model: string; tariff: Tariff }[]> {
  const Providers = v.record(v.string(), v.object({ models: v.record(v.string(), schema) }));
  return Object.entries(v.parse(Providers, await extractCatalogue(major))).flatMap(([provider, { models }]) =>
    Object.entries(models).flatMap(([model, tariff]) => (tariff ? [{ provider, model, tariff }] : [])),
  );
}
