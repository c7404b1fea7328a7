// Trades a refresh token for new tokens, as OAuth 2 says.

import { once } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import * as v from "valibot";
import type { HostLogin } from "../../support/host-login.ts";
import { readBounded } from "../exchange.ts";
import { endpointOf, isLoopback } from "../hosts.ts";
import type { Outbound } from "../outbound.ts";
import { LoginError } from "./error.ts";
import type { Tokens } from "./store.ts";
import { expiryOf } from "./store.ts";

interface TokenEndpoint {
  readonly url: string;
  readonly takesJson?: boolean;
  /** It wants the client's secret in a header. */
  readonly takesBasic?: boolean;
  readonly resource?: string;
}

const ANSWER_MS = 30_000;
const LARGEST_ANSWER = 1024 ** 2;
const USUAL_LIFE_SECONDS = 3600;

const Text = v.pipe(v.string(), v.nonEmpty());
const Granted = v.object({
  access_token: Text,
  refresh_token: v.fallback(v.optional(Text), undefined),
  id_token: v.fallback(v.optional(Text), undefined),
  expires_in: v.pipe(v.optional(v.unknown(), 0), v.transform(Number)),
});
const Denied = v.object({ error: v.pipe(v.string(), v.regex(/^[a-z_]{1,40}$/)) });
const Resource = v.object({ resource: v.string(), authorization_servers: v.optional(v.array(v.string()), []) });
const Metadata = v.object({
  token_endpoint: v.string(),
  token_endpoint_auth_methods_supported: v.optional(v.array(v.string())),
});

export async function refreshTokens(login: HostLogin, refreshToken: string, outbound: Outbound): Promise<Tokens> {
  const { issuer, parameters } = login;
  const endpoint: TokenEndpoint =
    issuer.kind === "known" ? { url: issuer.tokenUrl, takesJson: issuer.takesJson } : await discover(issuer, outbound);
  const url = new URL(endpoint.url);
  if (url.protocol !== "https:" && !isLoopback(endpointOf(url).host))
    throw new LoginError(login, `would be renewed at ${url.origin}, which is not encrypted`);

  const { client_secret: secret, ...open } = parameters;
  const isBasic = endpoint.takesBasic && secret !== undefined;
  const fields = {
    grant_type: "refresh_token",
    refresh_token: refreshToken,
    ...(endpoint.resource ? { resource: endpoint.resource } : {}),
    ...(isBasic ? open : parameters),
  };
  const headers = {
    "content-type": endpoint.takesJson ? "application/json" : "application/x-www-form-urlencoded",
    ...(isBasic ? { authorization: `Basic ${Buffer.from(`${open.client_id}:${secret}`).toString("base64")}` } : {}),
  };
  const body = endpoint.takesJson ? JSON.stringify(fields) : String(new URLSearchParams(fields));
  const { status, text } = await call(outbound, url, headers, body);

  const granted = parsed(Granted, text);
  if (!granted && (status >= 500 || status === 429)) throw new Error(`${url.host} answered ${status} to a renewal`);
  if (!granted) throw new LoginError(login, `could not be renewed (${parsed(Denied, text)?.error ?? status})`);
  const { access_token: access, expires_in: seconds } = granted;
  const after = (life: number): number => Date.now() + life * 1000;
  const expiresAt = seconds > 0 ? after(seconds) : (expiryOf(access) ?? after(USUAL_LIFE_SECONDS));
  return { access, refresh: granted.refresh_token, idToken: granted.id_token, expiresAt };
}

/** At the well-known addresses that the MCP specification lists, in its order. */
async function discover(known: { serverUrl: string; issuer?: string }, outbound: Outbound): Promise<TokenEndpoint> {
  const first = async <T>(schema: v.GenericSchema<unknown, T>, urls: readonly string[]): Promise<T | undefined> => {
    for (const url of new Set(urls)) {
      const found = parsed(schema, (await call(outbound, new URL(url), {})).text);
      if (found) return found;
    }
    return undefined;
  };
  const partsOf = (url: string): [string, string] => [new URL(url).origin, new URL(url).pathname.replace(/\/$/, "")];

  const [server, serverPath] = partsOf(known.serverUrl);
  const ofResource = `${server}/.well-known/oauth-protected-resource`;
  const resource = await first(Resource, [ofResource + serverPath, ofResource]);
  const [origin, path] = partsOf(known.issuer ?? resource?.authorization_servers[0] ?? server);
  const metadata = await first(Metadata, [
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
  return {
    url: metadata?.token_endpoint ?? `${origin}/token`,
    takesBasic: metadata?.token_endpoint_auth_methods_supported?.includes("client_secret_post") === false,
    resource: resource?.resource,
  };
}

/** A POST when it has a body. */
async function call(
  outbound: Outbound,
  url: URL,
  headers: OutgoingHttpHeaders,
  body?: string,
): Promise<{ status: number; text: string }> {
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
  const all = { ...headers, ...length, accept: "application/json", "user-agent": "patchlab", connection: "close" };
  const request = await outbound.request(url, body === undefined ? "GET" : "POST", all);
  const timer = setTimeout(() => request.destroy(new Error(`${url.host} did not answer`)), ANSWER_MS);
  try {
    const [reply] = await once(request.on("error", () => {}).end(body), "response");
    return { status: reply.statusCode, text: await readBounded(reply.setEncoding("utf8"), LARGEST_ANSWER) };
  } finally {
    clearTimeout(timer);
  }
}

function parsed<T>(schema: v.GenericSchema<unknown, T>, text: string): T | undefined {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  return result.success ? result.output : undefined;
}
