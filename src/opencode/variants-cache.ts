// Shared with the model-variants plugin, so it may import nothing but Node's own modules.
import { join } from "node:path";

/** Provider, then model, then the names of its variants. Models without variants are left out. */
export type VariantsCache = Record<string, Record<string, string[]>>;

/** Where gentle-ai keeps it, so that the tools around that file go on working. */
export function variantsCachePath(home: string): string {
  return join(home, ".gentle-ai/cache/model-variants.json");
}

export interface ListedModel {
  readonly provider: string;
  readonly id: string;
  readonly variants: readonly string[];
}

export function toVariantsCache(models: readonly ListedModel[]): VariantsCache {
  const cache: VariantsCache = {};
  for (const { provider, id, variants } of models) {
    if (variants.length === 0) continue;
    cache[provider] ??= {};
    cache[provider][id] = [...variants].sort();
  }
  return cache;
}
