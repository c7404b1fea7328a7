// The host ports that a session needs, and the config that points OpenCode at them.

import type { JsonObject } from "../../../opencode/config-text.ts";
import { modelName } from "../../../opencode/model-choice.ts";
import type { HostPort, NetworkView } from "../../../tools/network.ts";
import { mapTexts, mergeConfigs, nest, objectAt, valueAt } from "../../shared/json.ts";
import { findLoopbackUrls, hostHeaderFor, loopbackPortOf, routeLoopbackUrls } from "../../shared/urls.ts";
import { connectionTexts } from "../config/addresses.ts";
import { type Layer, mcpServers } from "../config/layers.ts";
import { type ChosenModel, configuredUrl, namedProviders } from "../models/choose.ts";
import { defaultLoopbackUrl } from "./loopback-urls.ts";

export interface PortSources {
  readonly layers: readonly Layer[];
  /** The layers, merged. */
  readonly config: JsonObject;
  readonly model?: ChosenModel;
  readonly modelUrl?: string;
  /** Other text of the user's that may hold a URL: base URL variables and the names of logins. */
  readonly otherTexts: readonly string[];
}

export function findHostPorts(sources: PortSources): HostPort[] {
  const { layers, config, model, modelUrl, otherTexts } = sources;
  const mentions = [
    ...layers.flatMap(({ values, source, isTrusted }) =>
      connectionTexts(values).map(({ text }) => ({ text, untrustedSource: isTrusted ? undefined : source })),
    ),
    ...defaultProviders(layers, config, model).map(({ url, untrustedSource }) => ({ text: url, untrustedSource })),
    ...otherTexts.map((text) => ({ text, untrustedSource: undefined })),
  ];
  const named = mentions.flatMap(({ text, untrustedSource }) =>
    findLoopbackUrls(text).map((url) => ({ ...url, untrustedSource })),
  );
  const modelPort = loopbackPortOf(modelUrl ?? "");
  return [...Map.groupBy(named, ({ port }) => port)].map(([port, all]) => {
    const trusted = all.filter(({ untrustedSource }) => untrustedSource === undefined);
    const hosts = new Set((trusted.length > 0 ? trusted : all).map(({ host }) => host));
    return {
      port,
      host: hosts.size === 1 ? ([...hosts][0] ?? "") : "localhost",
      untrustedSource: trusted.length > 0 ? undefined : all[0]?.untrustedSource,
      servesModel: model && port === modelPort ? modelName(model) : undefined,
    };
  });
}

/** A top layer that redirects what we may not rewrite: the repository's URLs, and providers' built-in ones. */
export function routingLayer({ layers, config, model }: PortSources, network: NetworkView): JsonObject {
  const redirect = (text: string): string => routeLoopbackUrls(text, network);
  const fromRepository = layers
    .filter(({ isTrusted }) => !isTrusted)
    .flatMap(({ config: own }) => {
      const winning = connectionTexts(own).filter(
        ({ path, text }) => redirect(text) !== text && Bun.deepEquals(valueAt(own, ...path), valueAt(config, ...path)),
      );
      // An MCP entry is checked layer by layer, so it must be whole.
      const wholeServer = (path: readonly string[]): readonly string[] =>
        mcpServers(own).find((server) => server.path.every((key, index) => key === path[index]))?.path ?? path;
      return winning.map(({ path }) => wholeServer(path));
    })
    .flatMap((path) => {
      const Host = path[0] === "mcp" ? hostHeaderFor(objectAt(config, ...path), network) : undefined;
      const redirected = nest(path, mapTexts(valueAt(config, ...path) ?? null, redirect));
      return Host ? [redirected, nest([...path, "headers"], { Host })] : [redirected];
    });
  const defaults = defaultProviders(layers, config, model)
    .filter(({ url }) => redirect(url) !== url)
    .map(({ provider, url }) => nest(["provider", provider, "options", "baseURL"], redirect(url)));
  return mergeConfigs([...fromRepository, ...defaults]);
}

function defaultProviders(
  layers: readonly Layer[],
  config: JsonObject,
  model: ChosenModel | undefined,
): { provider: string; url: string; untrustedSource?: string }[] {
  const named = layers.flatMap(({ values, source, isTrusted }) =>
    namedProviders(values).map((provider) => ({ provider, untrustedSource: isTrusted ? undefined : source })),
  );
  if (model && model.chosenBy !== "config") {
    // The conversation's model was read from the container.
    named.push({
      provider: model.provider,
      untrustedSource: model.chosenBy === "conversation" ? "the conversation" : undefined,
    });
  }
  return named.flatMap((mention) => {
    const url = defaultLoopbackUrl(mention.provider);
    return url && !configuredUrl(config, { ...mention, id: "" }) ? [{ ...mention, url }] : [];
  });
}
