// For a tool that talks to one provider: what it needs of the network, and where it finds that provider inside.

import { PatchlabError } from "../../support/errors.ts";
import { fingerprintsOf } from "../../support/fingerprints.ts";
import type { Environment } from "../../support/process.ts";
import { isSecretName, looksLikeToken, withoutScheme } from "../../support/secrets.ts";
import type { ModelServer, NetworkNeeds, NetworkView, Pricing } from "../../tools/network.ts";
import { NO_NETWORK_NEEDS } from "../../tools/network.ts";
import type { PrepareRequest } from "../../tools/tool.ts";
import { KEY_HEADERS, placeholderFor } from "./placeholders.ts";
import { findLoopbackUrls, routeLoopbackUrls, standInUrl } from "./urls.ts";

export interface Provider {
  /** As the tool on the host would use it. */
  readonly baseUrl: string;
  readonly keys: readonly ProviderKey[];
  readonly logins?: ModelServer["logins"];
  /** Absent when the proxy cannot count its requests. */
  readonly pricing?: Pricing;
}

export interface ProviderKey {
  /** For people: the variable or setting that holds it. */
  readonly name: string;
  readonly value: string;
  /** In lower case. By default, the usual ones. */
  readonly headers?: readonly string[];
}

/** The keys among these variables that are set. */
export function keysIn(variables: Environment, names: readonly string[]): ProviderKey[] {
  return names.flatMap((name) => {
    const value = variables[name]?.trim();
    return value ? [{ name, value }] : [];
  });
}

/** A gateway may take its key in a header of its own. */
export function keyInHeader(name: string, text: string): ProviderKey[] {
  const value = withoutScheme(text);
  return isSecretName(name) || looksLikeToken(value) ? [{ name, value, headers: [name.toLowerCase()] }] : [];
}

/** The keys that stay on the host, each with what the sandbox gets for it. */
export function heldKeys({ keys }: Provider): ModelServer["keys"] {
  return keys
    .filter(({ value }) => fingerprintsOf([value]).length > 0)
    .map(({ name, value, headers = KEY_HEADERS }) => ({ value, headers, placeholder: placeholderFor(name) }));
}

/** `model` names what is served there, for people. */
export function providerNeeds(provider: Provider, keys: PrepareRequest["keys"], model: string): NetworkNeeds {
  const { origin, pathname } = parseBaseUrl(provider.baseUrl);
  const { pricing } = provider;
  const [loopback] = findLoopbackUrls(origin);
  const server: ModelServer = {
    origin,
    port: loopback?.port,
    // Anthropic's and Google's clients add the version themselves.
    basePaths: ["", "/v1", "/v1beta"].map((version) => pathname.replace(/\/$/, "") + version),
    keys: keys === "host" ? heldKeys(provider) : [],
    logins: provider.logins,
    // Any other model may be an alias, whose price only its first request shows.
    pricing: pricing?.subscriptions ? { ...pricing, plannedModels: [model] } : pricing,
  };
  return {
    ...NO_NETWORK_NEEDS,
    hostPorts: loopback ? [{ ...loopback, servesModel: model }] : [],
    modelServers: [server],
    isMetered: pricing !== undefined,
  };
}

export function baseUrlInside({ baseUrl }: Provider, network: NetworkView): string {
  return standInUrl(baseUrl, network) ?? routeLoopbackUrls(baseUrl, network);
}

/** The error does not quote it, as it may hold a password. */
export function parseBaseUrl(baseUrl: string): URL {
  const url = URL.parse(baseUrl);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new PatchlabError("The provider's base URL is not a web address", {
    hints: ["Write it in full, such as http://localhost:11434"],
  });
}

/** For a tool that `setting` sends to a cloud platform. */
export function cloudNotice(setting: string): string {
  return `With ${setting}, pass the platform's credentials with --env. patchlab cannot hold them back, or count the spending`;
}
