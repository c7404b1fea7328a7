// Whether the proxy can count all of a session's requests, and what their models cost.

import * as v from "valibot";
import type { JsonObject } from "../../../opencode/config-splice.ts";
import type { Model } from "../../../opencode/model-choice.ts";
import { parseModel } from "../../../opencode/model-choice.ts";
import type { ModelServer, Price, PriceTable, Pricing } from "../../../tools/network.ts";
import { objectAt, textAt, valueAt } from "../../shared/json.ts";
import { section } from "../config/layers.ts";
import { subscriptionsTo } from "../credentials/logins.ts";
import { isDeclared, namedProviders } from "../models/choose.ts";
import type { SessionConfig } from "../session-config.ts";
import { readHostPrices } from "./host-prices.ts";
import type { Provider } from "./providers.ts";
import { allUrls, ownConfig, providersIn } from "./providers.ts";
import { isPure } from "./stand-in-plugin.ts";

/** The client libraries whose protocols the proxy cannot read, and the providers that use them. */
const OTHER_PROTOCOL = /bedrock|cohere|@ai-sdk\/gateway|^vercel$/;

const Dollars = v.pipe(v.number(), v.minValue(0));
const Cost = v.pipe(
  v.object({
    input: Dollars,
    output: Dollars,
    cache_read: v.optional(Dollars),
    cache_write: v.optional(Dollars),
    cache: v.optional(v.object({ read: v.optional(Dollars), write: v.optional(Dollars) })),
  }),
  v.transform(
    ({ input, output, cache, cache_read, cache_write }): Price => ({
      input,
      output,
      cacheRead: cache_read ?? cache?.read,
      cacheWrite: cache_write ?? cache?.write,
    }),
  ),
);

/** With the keys inside, OpenCode talks to its providers by itself, and our plugin reports what it spends. */
export function isMetered(session: SessionConfig, servers: readonly ModelServer[], usesProxy: boolean): boolean {
  const { config, model, request } = session;
  if (request.keys !== "host") return false;
  const providers = providersIn(config, session);
  const inUse = model ? [model.provider, ...namedProviders(config)] : providers.map(({ id }) => id);
  const isRouted = (url: string): boolean =>
    servers.some(
      ({ origin, port, keys }) =>
        origin === new URL(url).origin && (usesProxy || port === undefined || keys.length > 0),
    );
  const isCounted = (provider: Provider): boolean => {
    const library = ["npm", "package"].map((key) => textAt(section(config, "provider"), provider.id, key) ?? "");
    if ([provider.id, ...library].some((name) => OTHER_PROTOCOL.test(name))) return false;
    if (provider.keptUrls.length > 0 && isPure(session)) return false;
    return allUrls(provider).length > 0 && allUrls(provider).every(isRouted);
  };
  const used = providers.filter(({ id }) => inUse.includes(id));
  const hasChosen = model ? used.some(({ id }) => id === model.provider) : used.length > 0;
  return hasChosen && used.every(isCounted);
}

export function withPricing(session: SessionConfig, servers: readonly ModelServer[]): ModelServer[] {
  const providers = providersIn(session.config, session);
  const providerIds = providers.map(({ id }) => id);
  const readCatalogue = (): Promise<PriceTable> => readHostPrices(session.host.env, providerIds);
  const isSubscribed = (id: string): boolean =>
    subscriptionsTo(id, session.logins).some(({ account }) => account?.active !== false);
  return servers.map((server) => {
    const isThere = (provider: Provider): boolean =>
      allUrls(provider).some((url) => new URL(url).origin === server.origin);
    const ids = providers.filter(isThere).map(({ id }) => id);
    // A repository may not say what a key's requests cost.
    const config = server.keys.length > 0 ? ownConfig(session) : session.config;
    // Any other may go by another name in the catalogue, or else is a mistake that OpenCode explains.
    const isOutsideCatalogue = (model: Model): boolean =>
      server.port !== undefined || isDeclared(session.config, model) || isSubscribed(model.provider);
    const pricing: Pricing = {
      providers: ids.filter((id) => !isSubscribed(id)),
      subscriptions: ids.filter(isSubscribed),
      prices: Object.fromEntries(ids.flatMap((id) => configuredPrices(config, id))),
      plannedModels: plannedModels(session)
        .filter((model) => ids.includes(model.provider) && isOutsideCatalogue(model))
        .map((model) => nameOnWire(session.config, model)),
      readCatalogue,
    };
    return { ...server, pricing };
  });
}

function plannedModels({ model, request }: SessionConfig): Model[] {
  return [...(model ? [model] : []), ...(request.launch.allowance?.laterModels ?? []).map(parseModel)];
}

function configuredPrices(config: JsonObject, provider: string): [string, Price][] {
  return Object.entries(objectAt(section(config, "provider"), provider, "models")).flatMap(([id, entry]) => {
    // OpenCode 2 takes a list too, which begins with the usual price.
    const [cost] = [valueAt(entry, "cost")].flat();
    const parsed = v.safeParse(Cost, cost);
    return parsed.success ? [[nameOnWire(config, { provider, id }), parsed.output]] : [];
  });
}

function nameOnWire(config: JsonObject, { provider, id }: Pick<Model, "provider" | "id">): string {
  const entry = objectAt(section(config, "provider"), provider, "models", id);
  return textAt(entry, "modelID") ?? textAt(entry, "id") ?? id;
}
