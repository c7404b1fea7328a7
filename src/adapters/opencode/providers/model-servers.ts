// The servers that the user's own configuration talks to, and the config that points OpenCode at their stand-ins.

import type { JsonObject } from "../../../opencode/config-text.ts";
import type { ModelServer, NetworkView } from "../../../tools/network.ts";
import { mergeConfigs, nest, textAt } from "../../shared/json.ts";
import { loopbackPortOf, standInUrl } from "../../shared/urls.ts";
import { mcpServers } from "../config/layers.ts";
import { loginsTo, subscriptionsTo, swappedAt } from "../credentials/logins.ts";
import type { SessionConfig } from "../session-config.ts";
import { factsOf } from "./facts.ts";
import { allUrls, ownConfig, type Provider, providersIn } from "./providers.ts";

/** Of the repository's servers, only those on host ports, which open with the user's approval. They get no key. */
export function findModelServers(
  session: SessionConfig,
  keysOf: (provider: Provider) => ModelServer["keys"] = () => [],
): ModelServer[] {
  const own = providersIn(ownConfig(session), session).flatMap((provider) =>
    allUrls(provider).map((url) => ({
      url,
      keys: keysOf(provider),
      logins: subscriptionsTo(provider.id, session.logins).map((held) => swappedAt(url, held)),
    })),
  );
  const ownOrigins = new Set(own.map(({ url }) => originOf(url)));
  // The port of a provider that is switched off opens too, so it needs the same guard.
  const named = [ownConfig(session), session.config]
    .flatMap((config) => providersIn({ ...config, enabled_providers: [], disabled_providers: [] }, session))
    .flatMap(allUrls);
  const baseUrls = Object.entries(session.variables).flatMap(([name, url]) => (name.endsWith("_BASE_URL") ? url : []));
  const others = [...named, ...baseUrls, session.modelUrl ?? ""]
    .filter((url) => loopbackPortOf(url) !== undefined && !ownOrigins.has(originOf(url)))
    .map((url) => ({ url, keys: [], logins: [] }));
  return [...Map.groupBy([...own, ...others], ({ url }) => originOf(url))].map(([origin, uses]) => ({
    origin,
    port: loopbackPortOf(origin),
    basePaths: [...new Set(uses.map(({ url }) => new URL(url).pathname))],
    keys: uses.flatMap(({ keys }) => keys),
    logins: uses.flatMap(({ logins }) => logins),
  }));
}

export function ownUrls(session: SessionConfig): string[] {
  const loginUrls = providersIn(ownConfig(session), session).flatMap(({ id }) => {
    const { otherSecrets, loginUrls } = factsOf(id);
    const hasSubscription = loginsTo(id, session.logins).some(({ type }) => type === "oauth");
    return hasSubscription || otherSecrets.some((name) => name in session.variables) ? loginUrls : [];
  });
  const servers = mcpServers(ownConfig(session)).flatMap(({ server }) => textAt(server, "url") ?? []);
  return [...servers, ...loginUrls].filter((url) => URL.canParse(url) && loopbackPortOf(url) === undefined);
}

export function standInLayer(session: SessionConfig, network: NetworkView): JsonObject {
  const { redirectedOptions } = session.dialect.addressing;
  return mergeConfigs(
    providersIn(session.config, session).flatMap(({ urls, keptUrls, optionsPath }) => {
      const rewritten = urls.flatMap(({ path, url }) => {
        const standIn = standInUrl(url, network);
        return standIn ? [nest(path, standIn)] : [];
      });
      const isRedirected = keptUrls.some((url) => standInUrl(url, network));
      return isRedirected && redirectedOptions ? [...rewritten, nest(optionsPath, redirectedOptions)] : rewritten;
    }),
  );
}

function originOf(url: string): string {
  return new URL(url).origin;
}
