// `--keys host`: which credentials the proxy can add for the sandbox, and a set-up that holds none of them.
import { stripComments } from "jsonc-parser";
import { fingerprintsOf, SHORTEST_CREDENTIAL } from "../../../support/fingerprints.ts";
import { contentHash } from "../../../support/hash.ts";
import { nameList } from "../../../support/text.ts";
import type { ModelServer } from "../../../tools/network.ts";
import type { Delivery } from "../../../tools/session.ts";
import { mapTexts, objectAt, textAt } from "../config/json.ts";
import { namedProviders } from "../models/choose.ts";
import { factsOf } from "../providers/facts.ts";
import { findModelServers } from "../providers/model-servers.ts";
import type { Provider } from "../providers/providers.ts";
import type { SessionConfig } from "../session-config.ts";
import { type Credential, configCredentials, locateCredentials, loginFiles } from "./find.ts";
import { describeLogin, type Logins, loginsTo } from "./logins.ts";
import { requireUsableModel } from "./missing-keys.ts";

export interface HiddenKeys {
  readonly session: SessionConfig;
  readonly modelServers: readonly ModelServer[];
  readonly leftOut: string[];
  /** These are copied in, because replacing them would hit other text too. */
  readonly tooShort: readonly string[];
  /** Takes every known credential out of every file and variable, wherever it stands. */
  scrub(delivery: Delivery): Delivery;
}

const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
/** They hold, or lead to, credentials that are not one value. */
const OPAQUE_VARIABLES = ["GOOGLE_APPLICATION_CREDENTIALS", "OPENCODE_AUTH_CONTENT"];
const BARE_PLACEHOLDER = /^\s*(patchlab-placeholder-\w+-key\s*)?$/;
/** What people write where a server wants no key, and switches whose name only sounds secret. */
const NO_KEY = /^(.|x+|none|empty|n\/?a|dummy|local|ollama|vllm|true|false)$/i;

export function hideKeys(session: SessionConfig): HiddenKeys {
  const named = nameCredentials(session);
  // A local server takes any key, and its provider's name is a usual choice.
  const providerNames = namedProviders(session.config);
  const secrets = named.filter(({ value }) => fingerprintsOf([value]).length > 0 && !providerNames.includes(value));
  const values = [...new Set(secrets.map(({ value }) => value))];
  const placeholderOf = (value: string): string => placeholderAmong(secrets, value);
  const modelServers = findModelServers(session, (provider) =>
    keysOf(provider, session)
      .filter(({ value }) => values.includes(value) && !factsOf(provider.id).needsRealKey)
      .map((key) => ({ ...key, placeholder: placeholderOf(key.value) })),
  );
  const brokered = new Set(modelServers.flatMap(({ keys }) => keys.map(({ value }) => value)));
  const lost = values.filter((value) => !brokered.has(value));
  requireUsableModel(session, (provider) => keysOf(provider, session).map(({ value }) => value), lost);
  const hide = replacer(values.map((value) => [value, brokered.has(value) ? placeholderOf(value) : ""]));

  const tooShort = named
    .filter(({ value }) => value.length < SHORTEST_CREDENTIAL && !NO_KEY.test(value) && !providerNames.includes(value))
    .map(({ name }) => name);
  const variables = Object.entries(session.variables).filter(
    ([name, value]) => !OPAQUE_VARIABLES.includes(name) && !lost.includes(value.trim()),
  );
  const { logins, leftOut: lostLogins } = keylessLogins(session.logins, lost, hide);
  // A file that holds nothing but a known key is dealt with as that key.
  const findOpaqueFiles = (): string[] =>
    loginFiles(session.host).filter((path) => !BARE_PLACEHOLDER.test(hide(session.host.files.text(path) ?? "")));
  const leftOut = [
    ...lostLogins,
    ...OPAQUE_VARIABLES.filter((name) => name in session.variables),
    // An MCP server gets only the placeholder of a key that it shares with a provider.
    ...secrets
      .filter(({ name, value, isLogin }) => !isLogin && (lost.includes(value) || name.startsWith("mcp.")))
      .map(({ name }) => name),
    ...findOpaqueFiles(),
  ];
  return {
    session: { ...session, variables: Object.fromEntries(variables), logins },
    modelServers,
    leftOut: [...new Set(leftOut)],
    tooShort: [...new Set(tooShort)],
    scrub(delivery) {
      const { files, environment } = delivery;
      // What the config names and its plugins import is staged only with the delivery.
      const opaqueFiles = findOpaqueFiles();
      const unnamed = opaqueFiles.filter((path) => !leftOut.includes(path));
      if (unnamed.length > 0)
        session.events.warn(`Left empty, as they may hold credentials: ${nameList(unnamed, Number.POSITIVE_INFINITY)}`);
      // Emptied, because a missing file that the config names is fatal.
      for (const path of opaqueFiles) files.set(path, { content: "" });
      // A key that is commented out is a key all the same.
      for (const path of session.host.documents.flatMap(({ stagedPath }) => stagedPath ?? []))
        files.set(path, { content: stripComments(files.text(path) ?? "{}") });
      for (const [path, file] of files) {
        const bytes = Buffer.from(file.content).toString("latin1");
        files.set(path, { ...file, content: Buffer.from(hide(bytes), "latin1") });
      }
      return {
        ...delivery,
        environment: Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, hide(value)])),
      };
    },
  };
}

/** From the credential's name, so that a running agent's placeholder holds when other credentials come and go. */
function placeholderAmong(secrets: readonly { name: string; value: string }[], value: string): string {
  const name = secrets.find((secret) => secret.value === value)?.name;
  const place = secrets.filter((secret) => secret.name === name).findIndex((secret) => secret.value === value);
  return `patchlab-placeholder-${contentHash([name, place]).slice(0, 12)}-key`;
}

function nameCredentials({
  variables,
  host,
  logins,
}: SessionConfig): { name: string; value: string; isLogin?: boolean }[] {
  const byPath = ({ path, value }: Credential): { name: string; value: string } => ({ name: path.join("."), value });
  return [
    ...[...locateCredentials(variables), ...host.documents.flatMap(configCredentials)].map(byPath),
    ...[logins.accounts, logins.mcp].flatMap(locateCredentials).map((found) => ({ ...byPath(found), isLogin: true })),
  ];
}

/** The values that OpenCode would send to a provider in a header. */
function keysOf({ id, variables: names }: Provider, session: SessionConfig): { value: string; headers: string[] }[] {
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

function keylessLogins(
  { accounts, mcp }: Logins,
  lost: readonly string[],
  hide: (text: string) => string,
): { logins: Logins; leftOut: string[] } {
  const all = Object.entries(accounts).map(([id, account]) => ({ id, account, ...describeLogin(id, account) }));
  const kept = all.filter(
    ({ login }) => (login.type === "api" || login.type === "key") && !lost.includes(textAt(login, "key") ?? ""),
  );
  return {
    logins: {
      accounts: Object.fromEntries(kept.map(({ id, account }) => [id, objectAt(mapTexts(account, hide))])),
      mcp: {},
      providers: kept.map(({ provider }) => provider),
    },
    leftOut: [
      ...all.filter((entry) => !kept.includes(entry)).map(({ provider }) => `the ${provider} login`),
      ...Object.keys(mcp).map((name) => `the login to the MCP server ${name}`),
    ],
  };
}

/** Replaces each value as it is, as JSON spells it, and as its UTF-8 bytes read one by one. The longest goes first. */
function replacer(pairs: readonly (readonly [string, string])[]): (text: string) => string {
  const spellings = new Map(
    pairs.flatMap(([value, replacement]) =>
      [value, JSON.stringify(value).slice(1, -1)]
        .flatMap((spelling) => [spelling, Buffer.from(spelling).toString("latin1")])
        .map((spelling) => [spelling, replacement] as const),
    ),
  );
  if (spellings.size === 0) return (text) => text;
  const longestFirst = [...spellings.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((spelling) => RegExp.escape(spelling)).join("|"), "g");
  return (text) => text.replace(pattern, (found) => spellings.get(found) ?? "");
}
