// `prices` in the user's `configuration.yaml`: US dollars for a million tokens, by `model` or `provider/model`.
import * as v from "valibot";
import { mapping } from "../support/yaml.ts";
import type { Price } from "../tools/network.ts";

const Dollars = v.pipe(v.number(), v.finite(), v.minValue(0));

const PriceSetting = v.pipe(
  mapping({ input: Dollars, output: Dollars, cache_read: v.optional(Dollars), cache_write: v.optional(Dollars) }),
  v.transform(
    ({ cache_read: cacheRead, cache_write: cacheWrite, ...rest }): Price => ({ ...rest, cacheRead, cacheWrite }),
  ),
);

export const PRICE_SETTINGS = v.optional(v.record(v.string(), PriceSetting), {});
