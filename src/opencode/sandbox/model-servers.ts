// The servers that the user's own set-up talks to, and the config that points OpenCode at their stand-ins.
import type { ModelServer, Reach } from "../../tools/setup.ts";
import type { JsonObject } from "../config-text.ts";
import { mcpServers, mergeConfigs, nest, objectAt, section, textAt, textsAt } from "./layers.ts";
import { describeLogin } from "./logins.ts";
import { defaultLoopbackUrl, loopbackPortOf } from "./loopback.ts";
import { namedProviders } from "./models.ts";
import providersTable from "./providers.txt" with { type: "text" };
import type { Survey } from "./survey.ts";

export interface Provider {
  readonly id: string;
  /** Those that may hold its key. */
  readonly variables: readonly string[];
  /** Each base URL, with the keys at which a config sets it. */
  readonly urls: readonly { readonly path: readonly string[]; readonly url: string }[];
}

const CATALOGUE = new Map(
  providersTable
    .split("\n")
    .filter((line) => /^\w/.test(line))
    .map((line) => line.split(" "))
    .map(([id = "", url, ...variables]) => [id, { url: url === "-" ? undefined : url, variables }]),
);

/** A subscription is renewed, and may be served, elsewhere than its provider's API. */
const OAUTH_URLS = new Map(
  Object.entries({
    openai: ["https://chatgpt.com", "https://auth.openai.com"],
    xai: ["https://auth.x.ai"],
  }),
);

/** By the user's own files alone: a repository must not say where a key goes. */
function ownConfig({ layers }: Survey): JsonObject {
  return mergeConfigs(layers.filter(({ isTrusted }) => isTrusted).map(({ values }) => values));
}

/** The providers that are named, logged in to or given a key, and not switched off. */
function providersIn(config: JsonObject, { logins, variables, ownProviders }: Survey): Provider[] {
  const keyed = [...CATALOGUE].filter(([, known]) => known.variables.some((name) => name in variables));
  const ids = new Set([...namedProviders(config), ...ownProviders, ...logins.providers, ...keyed.map(([id]) => id)]);
  const [enabled, disabled] = [textsAt(config, "enabled_providers"), textsAt(config, "disabled_providers")];
  return [...ids]
    .filter((id) => !disabled.includes(id) && (enabled.length === 0 || enabled.includes(id)))
    .map((id) => describeProvider(config, id, variables));
}

function describeProvider(config: JsonObject, id: string, variables: Survey["variables"]): Provider {
  const entry = objectAt(section(config, "provider"), id);
  const [sectionName, options] =
    id in objectAt(config, "providers") ? ["providers", "settings"] : ["provider", "options"];
  const at = (path: readonly string[], url = textAt(entry, ...path)): Provider["urls"] =>
    url && /^https?:/i.test(url) && URL.canParse(url) ? [{ path: [sectionName, id, ...path], url }] : [];
  const ofModels = Object.keys(objectAt(entry, "models")).flatMap((model) => [
    ...at(["models", model, "provider", "api"]),
    ...at(["models", model, "settings", "baseURL"]),
  ]);
  const written = [...at([options, "baseURL"]), ...at(["api"])].slice(0, 1);
  const usual = variables[`${id.toUpperCase()}_BASE_URL`] ?? defaultLoopbackUrl(id) ?? CATALOGUE.get(id)?.url;
  // A base URL in the options would override those of the models.
  const fallback = at(ofModels.length > 0 && options === "options" ? ["api"] : [options, "baseURL"], usual);
  return {
    id,
    variables: [...(CATALOGUE.get(id)?.variables ?? []), ...textsAt(entry, "env")],
    urls: [...(written.length > 0 ? written : fallback), ...ofModels],
  };
}

/** Of the repository's servers, only those on host ports, which open by the user's yes. They get no key. */
export function findModelServers(
  survey: Survey,
  keysOf: (provider: Provider) => ModelServer["keys"] = () => [],
): ModelServer[] {
  const own = providersIn(ownConfig(survey), survey).flatMap((provider) =>
    provider.urls.map(({ url }) => ({ url, keys: keysOf(provider) })),
  );
  const ownOrigins = new Set(own.map(({ url }) => originOf(url)));
  // The port of a provider that is switched off opens too, so it needs the same guard.
  const named = [ownConfig(survey), survey.config]
    .flatMap((config) => providersIn({ ...config, enabled_providers: [], disabled_providers: [] }, survey))
    .flatMap(({ urls }) => urls.map(({ url }) => url));
  const baseUrls = Object.entries(survey.variables).flatMap(([name, url]) => (name.endsWith("_BASE_URL") ? url : []));
  const others = [...named, ...baseUrls, survey.modelUrl ?? ""]
    .filter((url) => loopbackPortOf(url) !== undefined && !ownOrigins.has(originOf(url)))
    .map((url) => ({ url, keys: [] }));
  return [...Map.groupBy([...own, ...others], ({ url }) => originOf(url))].map(([origin, uses]) => ({
    origin,
    port: loopbackPortOf(origin),
    basePaths: [...new Set(uses.map(({ url }) => new URL(url).pathname))],
    keys: uses.flatMap(({ keys }) => keys),
  }));
}

export function ownUrls(survey: Survey): string[] {
  const subscriptions = Object.entries(survey.logins.accounts)
    .map(([id, account]) => describeLogin(id, account))
    .flatMap(({ provider, login }) => (login.type === "oauth" ? (OAUTH_URLS.get(provider) ?? []) : []));
  const servers = mcpServers(ownConfig(survey)).flatMap(({ server }) => textAt(server, "url") ?? []);
  return [...servers, ...subscriptions].filter((url) => URL.canParse(url) && loopbackPortOf(url) === undefined);
}

export function standInLayer(survey: Survey, reach: Reach | undefined): JsonObject {
  const urls = providersIn(survey.config, survey).flatMap((provider) => provider.urls);
  return mergeConfigs(
    urls.flatMap(({ path, url }) => {
      const standIn = standInUrl(url, reach);
      return standIn ? [nest(path, standIn)] : [];
    }),
  );
}

export function standInUrl(url: string, reach: Reach | undefined): string | undefined {
  const { pathname, search } = new URL(url);
  const origin = reach?.standIn(originOf(url));
  return origin && origin + pathname.replace(/\/$/, "") + search;
}

function originOf(url: string): string {
  return new URL(url).origin;
}
