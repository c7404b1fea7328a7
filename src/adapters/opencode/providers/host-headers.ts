// Some model servers refuse a `Host` other than their own, and a relayed port carries bytes unchanged.

import type { JsonObject } from "../../../opencode/config-text.ts";
import type { NetworkView } from "../../../tools/network.ts";
import { mergeConfigs, nest, objectAt, textAt } from "../../shared/json.ts";
import { loopbackPortOf } from "../../shared/urls.ts";
import { section } from "../config/layers.ts";
import { configuredUrl, namedProviders } from "../models/choose.ts";
import type { SessionConfig } from "../session-config.ts";
import { defaultLoopbackUrl } from "./loopback-urls.ts";

/** A top layer in which each relayed provider is sent the `Host` that it gets on the host. */
export function hostHeaderLayer({ config, model, modelUrl }: SessionConfig, network: NetworkView): JsonObject {
  const ids = new Set([...namedProviders(config), ...(model ? [model.provider] : [])]);
  const layers = [...ids].flatMap((provider) => {
    const usual = provider === model?.provider ? modelUrl : defaultLoopbackUrl(provider);
    return headersOf(config, provider, configuredUrl(config, { provider, id: "" }) ?? usual, network);
  });
  return mergeConfigs(layers);
}

function headersOf(config: JsonObject, provider: string, url: string | undefined, network: NetworkView): JsonObject[] {
  const entry = objectAt(section(config, "provider"), provider);
  const isNative = provider in objectAt(config, "providers");
  const setAt = (path: readonly string[], target: string): JsonObject[] => {
    const hasOwn = Object.keys(objectAt(entry, ...path)).some((name) => name.toLowerCase() === "host");
    const Host = URL.parse(target)?.host;
    return Host && !hasOwn ? [nest([isNative ? "providers" : "provider", provider, ...path], { Host })] : [];
  };
  const isRelayed = (target: string): boolean => network.addressOf(loopbackPortOf(target) ?? 0) !== undefined;

  const shared = url && isRelayed(url) ? setAt(isNative ? ["headers"] : ["options", "headers"], url) : [];
  // A model with a server of its own must not inherit the provider's header.
  const ofModels = Object.entries(objectAt(entry, "models")).flatMap(([id, model]) => {
    const own = textAt(model, "settings", "baseURL") ?? configuredUrl(config, { provider, id });
    const needsOwn = own !== undefined && own !== url && (shared.length > 0 || isRelayed(own));
    return needsOwn ? setAt(["models", id, "headers"], own) : [];
  });
  return [...shared, ...ofModels];
}
