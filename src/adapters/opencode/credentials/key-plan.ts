// `--keys host`: which credentials the proxy can add for the sandbox, and which the sandbox must do without.

import { fingerprintsOf } from "../../../support/fingerprints.ts";
import type { ModelServer } from "../../../tools/network.ts";
import type { Credential } from "../../shared/credentials.ts";
import { locateCredentials } from "../../shared/credentials.ts";
import { textAt } from "../../shared/json.ts";
import { isTooShortToHide, KEY_HEADERS, placeholderFor } from "../../shared/placeholders.ts";
import { namedProviders } from "../models/choose.ts";
import { factsOf } from "../providers/facts.ts";
import { findModelServers } from "../providers/model-servers.ts";
import type { Provider } from "../providers/providers.ts";
import type { SessionConfig } from "../session-config.ts";
import { configCredentials } from "./find.ts";
import { loginsTo } from "./logins.ts";

export interface KeyPlan {
  /** With the keys that the proxy adds on the way to each. */
  readonly modelServers: readonly ModelServer[];
  /** What takes the place of each credential inside: its placeholder, or nothing. */
  readonly replacements: readonly (readonly [value: string, replacement: string])[];
  /** The values that neither the sandbox nor the proxy will have. */
  readonly lost: readonly string[];
  /** The names of the variables and config entries that will not work inside. */
  readonly leftOut: readonly string[];
  /** The names of the credentials that are copied in, because replacing them would hit other text too. */
  readonly tooShort: readonly string[];
}

interface NamedCredential {
  readonly name: string;
  readonly value: string;
  readonly isLogin: boolean;
}

export function planKeys(session: SessionConfig): KeyPlan {
  const credentials = nameCredentials(session);
  const secrets = credentials.filter(({ value }) => fingerprintsOf([value]).length > 0);
  const modelServers = findModelServers(session, (provider) => swappableKeys(provider, session, secrets));
  const placeholders = new Map(
    modelServers.flatMap(({ keys }) => keys.map(({ value, placeholder }) => [value, placeholder] as const)),
  );
  const values = [...new Set(secrets.map(({ value }) => value))];
  // An MCP server gets only the placeholder of a key that it shares with a provider.
  const isLeftOut = ({ name, value, isLogin }: NamedCredential): boolean =>
    !isLogin && (!placeholders.has(value) || name.startsWith("mcp."));
  return {
    modelServers,
    replacements: values.map((value) => [value, placeholders.get(value) ?? ""]),
    lost: values.filter((value) => !placeholders.has(value)),
    leftOut: namesOf(secrets.filter(isLeftOut)),
    tooShort: namesOf(credentials.filter(({ value }) => isTooShortToHide(value))),
  };
}

/** The values that OpenCode would send to a provider in a header. */
export function keysOf(
  { id, variables: names }: Provider,
  session: SessionConfig,
): { value: string; headers: string[] }[] {
  const fromVariables = names.flatMap((name) => session.variables[name]?.trim() ?? []);
  const fromLogins = loginsTo(id, session.logins).flatMap((login) => textAt(login, "key") ?? []);
  const fromConfig = session.host.documents.flatMap(configCredentials).flatMap(({ path, value }) => {
    if (!/^providers?$/.test(path[0] ?? "") || path[1] !== id) return [];
    const name = path.at(-1) ?? "";
    if (path.at(-2) === "headers") return [{ value, headers: [name.toLowerCase()] }];
    return ["apiKey", "authToken"].includes(name) ? [{ value, headers: KEY_HEADERS }] : [];
  });
  return [...[...fromVariables, ...fromLogins].map((value) => ({ value, headers: KEY_HEADERS })), ...fromConfig];
}

function swappableKeys(
  provider: Provider,
  session: SessionConfig,
  secrets: readonly NamedCredential[],
): ModelServer["keys"] {
  if (factsOf(provider.id).needsRealKey) return [];
  return keysOf(provider, session).flatMap((key) => {
    const secret = secrets.find(({ value }) => value === key.value);
    return secret ? [{ ...key, placeholder: placeholderOf(secret, secrets) }] : [];
  });
}

function placeholderOf(secret: NamedCredential, secrets: readonly NamedCredential[]): string {
  const place = secrets.filter(({ name }) => name === secret.name).indexOf(secret);
  return placeholderFor(secret.name, place);
}

function nameCredentials({ variables, host, logins, config }: SessionConfig): NamedCredential[] {
  const name = (found: readonly Credential[], isLogin: boolean): NamedCredential[] =>
    found.map(({ path, value }) => ({ name: path.join("."), value, isLogin }));
  const all = [
    ...name([...locateCredentials(variables), ...host.documents.flatMap(configCredentials)], false),
    ...name([logins.accounts, logins.mcp].flatMap(locateCredentials), true),
  ];
  // A local server takes any key, and its provider's name is a usual choice.
  const providerNames = namedProviders(config);
  return all.filter(({ value }) => !providerNames.includes(value));
}

function namesOf(credentials: readonly NamedCredential[]): string[] {
  return [...new Set(credentials.map(({ name }) => name))];
}
