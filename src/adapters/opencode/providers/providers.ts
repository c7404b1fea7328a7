// The providers that a config puts to use, and where OpenCode sends the requests for each.

import type { JsonObject } from "../../../opencode/config-text.ts";
import { mergeConfigs, objectAt, textAt, textsAt } from "../../shared/json.ts";
import { loopbackPortOf } from "../../shared/urls.ts";
import { section } from "../config/layers.ts";
import { loginsTo, subscriptionsTo } from "../credentials/logins.ts";
import { namedProviders } from "../models/choose.ts";
import type { SessionConfig } from "../session-config.ts";
import { factsOf, KNOWN_PROVIDERS } from "./facts.ts";
import { defaultLoopbackUrl } from "./loopback-urls.ts";
import { builtInOrigins, fillUrl, type ProviderInputs } from "./origins.ts";

export interface Provider {
  readonly id: string;
  /** Those that may hold its key. */
  readonly variables: readonly string[];
  /** The base URLs that a config can replace with a stand-in's. */
  readonly urls: readonly ConfigUrl[];
  /** Those that OpenCode must go on seeing, as it builds its requests from them in ways of its own. */
  readonly keptUrls: readonly string[];
  /** The keys that lead to its options in a config. */
  readonly optionsPath: readonly string[];
}

interface ConfigUrl {
  /** The keys at which a config sets it. */
  readonly path: readonly string[];
  readonly url: string;
}

/** By the user's own files alone: a repository must not say where a key goes. */
export function ownConfig({ layers }: SessionConfig): JsonObject {
  return mergeConfigs(layers.filter(({ isTrusted }) => isTrusted).map(({ values }) => values));
}

/** The providers that are named, logged in to or given a key, and not switched off. */
export function providersIn(config: JsonObject, session: SessionConfig): Provider[] {
  const { logins, variables, ownProviders, dialect } = session;
  const keyed = KNOWN_PROVIDERS.filter((id) => factsOf(id).keys.some((name) => name in variables));
  const ids = new Set([...namedProviders(config), ...ownProviders, ...logins.providers, ...keyed]);
  const [enabled, disabled] = [textsAt(config, "enabled_providers"), textsAt(config, "disabled_providers")];
  const { servedAs } = dialect.addressing;
  const isOn = (id: string): boolean => !disabled.includes(id) && (enabled.length === 0 || enabled.includes(id));
  return [...ids].filter((id) => isOn(id) || isOn(servedAs(id))).map((id) => describeProvider(config, id, session));
}

export function allUrls({ urls, keptUrls }: Provider): string[] {
  return [...urls.map(({ url }) => url), ...keptUrls];
}

function describeProvider(config: JsonObject, id: string, { dialect, logins, variables }: SessionConfig): Provider {
  const entry = objectAt(section(config, "provider"), id);
  const isNative = id in objectAt(config, "providers");
  const [sectionName, optionsName] = isNative ? ["providers", "settings"] : ["provider", "options"];
  const { addressing } = dialect;
  const options = objectAt(entry, optionsName);
  const inputs: ProviderInputs = { addressing, options, login: loginsTo(id, logins)[0], variables };
  const at = (path: readonly string[], template = textAt(entry, ...path)): ConfigUrl[] => {
    const url = fillUrl(template, inputs);
    return url ? [{ path: [sectionName, id, ...path], url }] : [];
  };

  const ofModels = Object.keys(objectAt(entry, "models")).flatMap((model) => [
    ...at(["models", model, "provider", "api"]),
    ...at(["models", model, "settings", "baseURL"]),
  ]);
  const baseUrlPath = [optionsName, "baseURL"];
  const endpoint = factsOf(id).cloud === "aws" ? textAt(options, "endpoint") : undefined;
  const ofOptions = at(baseUrlPath, textAt(options, "baseURL") ?? endpoint);
  const [written] = addressing.prefersApi ? [...at(["api"]), ...ofOptions] : [...ofOptions, ...at(["api"])];
  const coversEveryModel = ofOptions.length > 0 || (written !== undefined && addressing.prefersApi);
  const usual = coversEveryModel ? undefined : usualUrl(id, inputs);
  // A base URL in the options would override those that the config gives its own models.
  const hasOtherUrls = written !== undefined || (ofModels.length > 0 && !isNative);
  // With a subscription, OpenCode chooses the address by the login that is active.
  const subscriptions = subscriptionsTo(id, logins).map(({ url }) => url);
  const keepsUsual =
    (hasOtherUrls || subscriptions.length > 0) && usual !== undefined && loopbackPortOf(usual) === undefined;
  const ofUsual = usual && !keepsUsual ? at(hasOtherUrls ? ["api"] : baseUrlPath, usual) : [];
  const urls = [...(written ? [written] : ofUsual), ...ofModels];
  const keptUrls = [
    ...urls.map(({ url }) => url).filter(isAzure),
    ...(keepsUsual ? [usual] : []),
    ...(coversEveryModel ? [] : builtInOrigins(id, inputs)),
    ...subscriptions,
  ];
  return {
    id,
    variables: [...factsOf(id).keys, ...textsAt(entry, "env")],
    urls: urls.filter(({ url }) => !isAzure(url)),
    keptUrls,
    optionsPath: [sectionName, id, optionsName],
  };
}

function usualUrl(id: string, inputs: ProviderInputs): string | undefined {
  const { baseUrl, urlVariable = "" } = factsOf(id);
  const ofVariable = inputs.addressing.readsUrlVariables ? inputs.variables[urlVariable] : undefined;
  return fillUrl(ofVariable ?? defaultLoopbackUrl(id) ?? baseUrl, inputs);
}

/** Azure's client adds `/v1` and `api-version` only at Azure's own hosts. */
function isAzure(url: string): boolean {
  return new URL(url).hostname.endsWith(".openai.azure.com");
}
