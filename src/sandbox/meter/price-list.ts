// What a session's requests cost: by the user's settings, or else their configuration of the tool, or else the catalogue.
import { readConfiguration } from "../../config/configuration.ts";
import type { Ask, Counts, Reading } from "../../proxy/meter/protocol.ts";
import type { ModelServer, Price, PriceTable, Pricing, Tariff } from "../../tools/network.ts";
import type { App } from "../app.ts";
import { readCatalogue } from "./catalogue.ts";

const RELEASE_DATE = /[-@](\d{8}|\d{4}-\d\d-\d\d)$/;
/** Anthropic's price for an hour in the cache, as a multiple of that of input. */
const LONG_CACHE_FACTOR = 2;
/** The only server whose replies are known to give their cost in dollars. */
const STATES_COST = "openrouter";

export class PriceList {
  private constructor(
    private readonly servers: readonly ModelServer[],
    private readonly settings: Readonly<Record<string, Price>>,
    /** Ours comes first. */
    private readonly catalogues: readonly PriceTable[],
  ) {}

  static async of(app: Pick<App, "tools">, servers: readonly ModelServer[]): Promise<PriceList> {
    const providers = servers.flatMap(({ pricing }) => pricing?.providers ?? []);
    const ofTool = new Set(servers.flatMap(({ pricing }) => pricing?.readCatalogue ?? []));
    const catalogues = Promise.all([readCatalogue(providers), ...[...ofTool].map((read) => read())]);
    return new PriceList(servers, ...(await Promise.all([ownPrices(app), catalogues])));
  }

  has(origin: string, model: string): boolean {
    return this.tariffs(origin, model).length > 0;
  }

  /** A reply may come from another model than the one that was asked for. Then the dearer one counts. */
  costOf({ origin, model, isFast }: Ask, reading: Pick<Reading, "counts" | "model" | "cost">): number | null {
    const listed = [model, reading.model ?? model]
      .flatMap((name) => this.tariffs(origin, name))
      .map((tariff) => charge(tariff, reading.counts) * (isFast ? (tariff.fast ?? 1) : 1));
    const stated = this.pricingAt(origin).providers.includes(STATES_COST) ? (reading.cost ?? []) : [];
    const costs = listed.concat(stated);
    return costs.length > 0 ? Math.max(...costs) : null;
  }

  /** More than one when providers share a server. */
  private tariffs(origin: string, model: string): Tariff[] {
    const { providers, subscriptions = [], prices = {} } = this.pricingAt(origin);
    const sources = [
      (name: string) => [...providers, ...subscriptions].map((provider) => entry(this.settings, `${provider}/${name}`)),
      (name: string) => [entry(this.settings, name)],
      (name: string) => [entry(prices, name)],
      ...this.catalogues.map(
        (catalogue) => (name: string) => providers.map((provider) => entry(entry(catalogue, provider) ?? {}, name)),
      ),
    ];
    const found = sources.flatMap((source) =>
      [model, model.replace(RELEASE_DATE, "")].map((name) => source(name).flatMap((tariff) => tariff ?? [])),
    );
    return found.find((tariffs) => tariffs.length > 0) ?? [];
  }

  private pricingAt(origin: string): Pricing {
    return this.servers.find((server) => server.origin === origin)?.pricing ?? { providers: [] };
  }
}

export async function ownPrices({ tools }: Pick<App, "tools">): Promise<Readonly<Record<string, Price>>> {
  return (await readConfiguration(tools)).prices;
}

export function tokensIn({ input, cacheRead, cacheWrite, longCacheWrite, output }: Counts): number {
  return input + cacheRead + cacheWrite + longCacheWrite + output;
}

function charge(tariff: Tariff, counts: Counts): number {
  const context = tokensIn(counts) - counts.output;
  const {
    input,
    output,
    cacheRead = input,
    cacheWrite = input,
  } = tariff.tiers?.findLast(({ above }) => context > above) ?? tariff;
  const cache =
    counts.cacheRead * cacheRead + counts.cacheWrite * cacheWrite + counts.longCacheWrite * input * LONG_CACHE_FACTOR;
  return (counts.input * input + cache + counts.output * output) / 1e6;
}

/** The container chooses the name, which may be `constructor`. */
function entry<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
