// Joins both versions' catalogues and our additions into one line of facts for each provider.

import { join } from "node:path";
import type { ProviderFacts } from "../../src/adapters/opencode/providers/facts.ts";
import { loopbackPortOf } from "../../src/adapters/shared/urls.ts";
import { ADDITIONS, GENERAL_PROVIDERS } from "./additions.ts";
import { type Listing, readCatalogue } from "./catalogue.ts";

export const TABLE_PATH = join(import.meta.dir, "../../src/adapters/opencode/providers/providers.json");

/** Such a variable is part of an address, and no secret. */
const SETTING = /_(NAME|ID|HOST|URL|ACCOUNT)$/;
/** Also of a URL that begins with a variable. */
const ORIGIN = /^(https?:\/\/|\$)[^/]+/;

export async function makeTable(): Promise<string> {
  const catalogues = [await readCatalogue(1), await readCatalogue(2)];
  const ids = new Set([...catalogues.flatMap((catalogue) => [...catalogue.keys()]), ...Object.keys(ADDITIONS)]);
  const lines = [...ids].sort().map((id) => {
    const listings = catalogues.flatMap((catalogue) => catalogue.get(id) ?? []);
    const stated = Object.entries(factsOf(id, listings)).filter(([, value]) => value && value.length !== 0);
    return `"${id}": ${JSON.stringify(Object.fromEntries(stated))}`;
  });
  return `{\n${lines.join(",\n")}\n}\n`;
}

function factsOf(id: string, listings: readonly Listing[]): ProviderFacts {
  const { moreUrls = [], ...added } = ADDITIONS[id] ?? {};
  // No shell can set a variable whose name begins with a digit.
  const variables = [...new Set(listings.flatMap((listing) => listing.variables))].filter((name) => /^\D/.test(name));
  const urls = listings.flatMap((listing) => listing.urls).map((url) => url?.replace(/\/$/, ""));
  const [first] = urls;
  const isOneUrl = urls.every((url) => url === first) && !first?.includes("$");
  const baseUrl = "baseUrl" in added ? added.baseUrl : isOneUrl ? first : undefined;
  const origins = [...urls, ...moreUrls].flatMap((url) => ORIGIN.exec(url ?? "")?.[0] ?? []);
  const usesOf = Map.groupBy(origins, (origin) => origin);
  const mostUsedFirst = [...usesOf].sort(([, a], [, b]) => b.length - a.length).map(([origin]) => origin);
  return {
    baseUrl,
    origins: baseUrl ? [] : mostUsedFirst.filter((origin) => !loopbackPortOf(origin)),
    keys: variables.filter((name) => !SETTING.test(name)),
    otherSecrets: [],
    settings: variables.filter((name) => SETTING.test(name)),
    loginUrls: [],
    isGeneral: GENERAL_PROVIDERS.includes(id),
    ...added,
  };
}
