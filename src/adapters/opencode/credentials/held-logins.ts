// The logins that the host renews, and that the proxy adds for a placeholder. The sandbox gets none of their tokens.

import { join } from "node:path";
import type { JsonObject } from "../../../opencode/config-splice.ts";
import type { HostLogin } from "../../../support/host-login.ts";
import { displayCommand } from "../../../support/text.ts";
import { CHATGPT_CLIENT_ID, CHATGPT_ISSUER, CHATGPT_TOKEN_URL, CHATGPT_URL } from "../../shared/chatgpt.ts";
import { objectAt, textAt } from "../../shared/json.ts";
import { placeholderFor } from "../../shared/placeholders.ts";
import { mcpServers } from "../config/layers.ts";
import { isPure } from "../providers/stand-in-plugin.ts";
import type { SessionConfig } from "../session-config.ts";
import type { Accounts, HeldLogin, Logins } from "./logins.ts";
import { describeLogin } from "./logins.ts";

interface Subscription {
  readonly name: string;
  readonly url: string;
  readonly tokenUrl: string;
  readonly parameters: Readonly<Record<string, string>>;
}

/** The year 2100, so that OpenCode never tries to renew a placeholder. */
const NEVER = 4_102_444_800_000;
const OPENAI_API = "https://api.openai.com/v1";
const CHATGPT: Subscription = {
  name: "ChatGPT",
  url: CHATGPT_URL,
  tokenUrl: CHATGPT_TOKEN_URL,
  parameters: { client_id: CHATGPT_CLIENT_ID },
};
const XAI: Subscription = {
  name: "xAI",
  url: "https://api.x.ai/v1",
  tokenUrl: "https://auth.x.ai/oauth2/token",
  parameters: { client_id: "b1a00492-073a-47ea-816f-4c329264a828" },
};

/** Moves every login that the host can renew from `accounts` and `mcp` to `held`. */
export function holdLogins(session: SessionConfig): SessionConfig {
  const { accounts, mcp } = session.logins;
  const renewing = Object.entries(accounts).filter(([id, account]) => renewsItself(describeLogin(id, account).login));
  // A plugin leads their requests to the proxy.
  const subscriptions = isPure(session)
    ? []
    : renewing.flatMap(([id, account]) => holdSubscription(id, account, session));
  // As with an MCP server's other tokens, only `--keys copy` lets the agent act in the user's name there.
  if (session.request.keys === "host") return withHeld(session, subscriptions, [], []);

  const inFile = Object.keys(mcp).filter((name) => textAt(mcp[name], "tokens", "refreshToken"));
  const inDatabase = renewing.map(([id]) => id).filter((id) => isForMcpServer(accounts[id]));
  const servers = mcpServers(session.config).flatMap(({ path, server }) =>
    holdMcpLogin(path.at(-1) ?? "", server, session),
  );
  return withHeld(session, [...subscriptions, ...servers], inFile, inDatabase);
}

/** Some logins, such as Copilot's, have one lasting token in both fields. */
export function renewsItself(login: JsonObject): boolean {
  return login.type === "oauth" && textAt(login, "refresh") !== undefined && login.refresh !== login.access;
}

export function hostCanRenew(provider: string, login: JsonObject): boolean {
  return subscriptionOf(provider, login) !== undefined;
}

/** The logins to MCP servers that are not in use are dropped too. */
function withHeld(session: SessionConfig, held: HeldLogin[], mcpNames: string[], mcpAccounts: string[]): SessionConfig {
  const { logins } = session;
  const but = (entries: Accounts, ids: readonly string[]): Accounts =>
    Object.fromEntries(Object.entries(entries).filter(([id]) => !ids.includes(id)));
  const subscriptions = held.flatMap(({ id, account }) => (account ? id : []));
  const accounts = but(logins.accounts, [...subscriptions, ...mcpAccounts]);
  return { ...session, logins: { ...logins, accounts, mcp: but(logins.mcp, mcpNames), held } };
}

function holdSubscription(id: string, account: JsonObject, { logins }: SessionConfig): HeldLogin[] {
  const { provider, login } = describeLogin(id, account);
  const subscription = subscriptionOf(provider, login);
  if (!subscription) return [];
  const { name, url, tokenUrl, parameters } = subscription;
  const placeholder = placeholderFor(`login ${id}`);
  const tokenless = { ...login, access: placeholder, refresh: placeholder, expires: NEVER };
  const hostLogin: HostLogin = {
    name: `the ${name} login`,
    signIn: "opencode auth login",
    ...placeOfAccount(id, provider, logins),
    issuer: { kind: "known", tokenUrl },
    parameters,
  };
  const inside = login === account ? tokenless : { ...account, value: tokenless };
  return [{ id, provider, url, placeholder, login: hostLogin, account: inside }];
}

function subscriptionOf(provider: string, login: JsonObject): Subscription | undefined {
  if (provider === "xai") return XAI;
  if (provider !== "openai") return undefined;
  if (login.methodID !== "chatgpt-token-sharing") return CHATGPT;
  const parameters = { client_id: textAt(login, "metadata", "clientID") ?? "", resource: OPENAI_API };
  return { ...CHATGPT, url: OPENAI_API, tokenUrl: `${CHATGPT_ISSUER}/api/accounts/oauth/token`, parameters };
}

function placeOfAccount(
  id: string,
  provider: string,
  { folder, database }: Logins,
): Pick<HostLogin, "store" | "access" | "refresh" | "expiry"> {
  const at = database ? [] : [provider];
  return {
    store: database
      ? { kind: "sqlite", path: database, table: "credential", column: "value", id }
      : { kind: "json", path: join(folder, "auth.json") },
    access: [...at, "access"],
    refresh: [...at, "refresh"],
    expiry: { place: [...at, "expires"], unitMs: 1 },
  };
}

/** A login names the URL that it is for, so no config can send it elsewhere. */
function holdMcpLogin(name: string, server: JsonObject, { logins, dialect }: SessionConfig): HeldLogin[] {
  const url = textAt(server, "url");
  const find = dialect.loginStore === "database" ? mcpLoginInDatabase : mcpLoginInFile;
  const found = url && server.oauth !== false && find(name, url, logins);
  if (!found) return [];
  const { client, issuer, ...place } = found;
  const configured = objectAt(server, "oauth");
  const source = textAt(configured, "clientId") || textAt(configured, "client_id") ? configured : client;
  const secret = textAt(source, "clientSecret") ?? textAt(source, "client_secret");
  const login: HostLogin = {
    name: `the login to the MCP server ${name}`,
    signIn: displayCommand(["opencode", "mcp", "auth", name]),
    ...place,
    issuer: { kind: "discovered", serverUrl: url, issuer },
    parameters: {
      client_id: textAt(source, "clientId") ?? textAt(source, "client_id") ?? "",
      ...(secret ? { client_secret: secret } : {}),
    },
  };
  return [{ id: name, provider: name, url, placeholder: placeholderFor(`mcp login ${name}`), login }];
}

interface McpLogin extends Pick<HostLogin, "store" | "access" | "refresh" | "expiry"> {
  readonly client: JsonObject;
  readonly issuer?: string;
}

function mcpLoginInFile(name: string, url: string, { mcp, folder }: Logins): McpLogin | undefined {
  const entry = mcp[name];
  if (textAt(entry, "serverUrl") !== url || !textAt(entry, "tokens", "refreshToken")) return undefined;
  return {
    store: { kind: "json", path: join(folder, "mcp-auth.json") },
    access: [name, "tokens", "accessToken"],
    refresh: [name, "tokens", "refreshToken"],
    expiry: { place: [name, "tokens", "expiresAt"], unitMs: 1000 },
    client: objectAt(entry, "clientInfo"),
  };
}

function mcpLoginInDatabase(name: string, url: string, logins: Logins): McpLogin | undefined {
  const provider = `mcp_${Bun.SHA1.hash(`${name}\0${url}`, "hex").slice(0, 16)}`;
  const [id, account] = Object.entries(logins.accounts).findLast(([, one]) => one.integrationID === provider) ?? [];
  const login = objectAt(account, "value");
  if (!id || !renewsItself(login)) return undefined;
  const metadata = objectAt(login, "metadata");
  return {
    ...placeOfAccount(id, provider, logins),
    client: objectAt(metadata, "client"),
    issuer: textAt(metadata, "issuer"),
  };
}

function isForMcpServer(account: JsonObject | undefined): boolean {
  return textAt(account, "integrationID")?.startsWith("mcp_") === true;
}
