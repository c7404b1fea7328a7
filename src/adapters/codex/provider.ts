// The provider that the host's Codex would use, and how it signs in there.

import { join } from "node:path";
import type { JsonObject } from "../../opencode/config-splice.ts";
import type { HostLogin } from "../../support/host-login.ts";
import type { Environment } from "../../support/process.ts";
import { withoutScheme } from "../../support/secrets.ts";
import type { AgentConfig, ConfigSources } from "../agent/agent.ts";
import { referencedVariables, variablesWhere } from "../agent/read-config.ts";
import {
  CHATGPT_CLIENT_ID,
  CHATGPT_ISSUER,
  CHATGPT_ORIGIN,
  CHATGPT_TOKEN_URL,
  CHATGPT_URL,
} from "../shared/chatgpt.ts";
import { mergeConfigs, objectAt, textAt, textsIn, without } from "../shared/json.ts";
import { placeholderFor } from "../shared/placeholders.ts";
import type { ProviderKey } from "../shared/provider.ts";
import { cloudNotice, keyInHeader, keysIn, parseBaseUrl } from "../shared/provider.ts";

const USUAL_URL = "https://api.openai.com/v1";
const LOCAL_URLS: Readonly<Record<string, string>> = {
  ollama: "http://localhost:11434/v1",
  lmstudio: "http://localhost:1234/v1",
};
/** A built-in provider cannot be redefined, and OpenAI's would show a dialog for its login. */
const OWN_ID = "patchlab";
const KEY = "OPENAI_API_KEY";
const LOGIN_VARIABLE = "PATCHLAB_CHATGPT_LOGIN";
const SIGN_IN_URLS = [CHATGPT_ISSUER, CHATGPT_ORIGIN];

export interface ChosenProvider extends Pick<AgentConfig, "provider" | "missingLogin" | "loginNotice" | "variables"> {
  readonly id: string;
  /** Its entry in `model_providers`. Absent for one that Codex has built in. */
  readonly table?: JsonObject;
  /** The variables that stand in for a login which stays on the host. */
  readonly placeholders?: Readonly<Record<string, string>>;
}

export async function chooseProvider(config: JsonObject, sources: ConfigSources): Promise<ChosenProvider> {
  const id = textAt(config, "model_provider") ?? "openai";
  const table = objectAt(config, "model_providers", id);
  if (id === "openai") return signedIn({ name: "OpenAI" }, textAt(config, "openai_base_url"), sources);
  const baseUrl = textAt(table, "base_url");
  if (table.requires_openai_auth === true) return signedIn(without(table, ["requires_openai_auth"]), baseUrl, sources);
  if (baseUrl) return declared(id, table, baseUrl, sources.env);
  const localUrl = LOCAL_URLS[id];
  if (localUrl) return declared(OWN_ID, { name: id }, localUrl, sources.env);
  return { id, variables: {}, loginNotice: cloudNotice(`model_provider = "${id}"`) };
}

/** For a provider that takes the user's OpenAI login. */
async function signedIn(
  table: JsonObject,
  baseUrl: string | undefined,
  sources: ConfigSources,
): Promise<ChosenProvider> {
  const { env, folder, read } = sources;
  const path = join(folder, "auth.json");
  const stored = await read(path);
  const storedKey = textAt(stored, "auth_mode") === "chatgpt" ? undefined : textAt(stored, KEY);
  const ownKey = env.CODEX_API_KEY || storedKey;
  if (!ownKey && textAt(stored, "tokens", "refresh_token"))
    return subscribed(table, baseUrl ?? CHATGPT_URL, path, textAt(stored, "tokens", "account_id"));
  const key = ownKey ?? env[KEY];
  if (key) return declared(OWN_ID, { ...table, env_key: KEY }, baseUrl ?? USUAL_URL, { ...env, [KEY]: key });
  const missingLogin = {
    problem: "Codex has no key, and no login in a file",
    advice: [`Set ${KEY}`, 'Or run codex login, with cli_auth_credentials_store = "file" in its config.toml'],
    // Signed in inside, it would go to OpenAI and not to the user's own server.
    signInUrls: baseUrl ? [] : SIGN_IN_URLS,
  };
  return { id: "openai", variables: {}, provider: { baseUrl: USUAL_URL, keys: [] }, missingLogin };
}

/** The login renews itself with tokens that work once, so only the host ever has it. */
function subscribed(table: JsonObject, baseUrl: string, path: string, account: string | undefined): ChosenProvider {
  const login: HostLogin = {
    name: "the ChatGPT login",
    signIn: "codex login",
    store: { kind: "json", path },
    access: ["tokens", "access_token"],
    refresh: ["tokens", "refresh_token"],
    idToken: ["tokens", "id_token"],
    renewedAt: ["last_refresh"],
    issuer: { kind: "known", tokenUrl: CHATGPT_TOKEN_URL, takesJson: true },
    parameters: { client_id: CHATGPT_CLIENT_ID },
  };
  const placeholder = placeholderFor(LOGIN_VARIABLE);
  const logins = [{ placeholder, basePath: parseBaseUrl(baseUrl).pathname.replace(/\/$/, ""), login }];
  const headers: JsonObject = account ? { http_headers: { "ChatGPT-Account-ID": account } } : {};
  return {
    id: OWN_ID,
    table: mergeConfigs([table, headers, { env_key: LOGIN_VARIABLE }]),
    variables: {},
    placeholders: { [LOGIN_VARIABLE]: placeholder },
    provider: { baseUrl, keys: keysOf(table, {}), logins, pricing: { providers: [], subscriptions: ["openai"] } },
    loginNotice: "Codex runs on your ChatGPT login, which stays on this machine",
  };
}

function declared(id: string, table: JsonObject, baseUrl: string, env: Environment): ChosenProvider {
  const referenced = referencedVariables(table);
  const variables = variablesWhere(env, (name) => referenced.includes(name));
  const provider = { baseUrl, keys: keysOf(table, variables), pricing: { providers: ["openai"] } };
  const needed = textAt(table, "env_key");
  if (!needed || needed in variables) return { id, table, variables, provider };
  const problem = `Codex's provider ${id} has no key`;
  return { id, table, variables, provider, missingLogin: { problem, advice: [`Set ${needed}`], signInUrls: [] } };
}

function keysOf(table: JsonObject, variables: Environment): ProviderKey[] {
  const token = "experimental_bearer_token";
  const inHeaders = (setting: string): { header: string; text: string }[] =>
    [...textsIn(objectAt(table, setting))].map(({ path, text }) => ({ header: path.join(), text }));
  return [
    ...keysIn(variables, [textAt(table, "env_key") ?? ""]),
    ...keysIn({ [token]: textAt(table, token) }, [token]),
    ...inHeaders("env_http_headers").flatMap(({ header, text }) => {
      const value = withoutScheme(variables[text] ?? "");
      return value ? [{ name: text, value, headers: [header.toLowerCase()] }] : [];
    }),
    ...inHeaders("http_headers").flatMap(({ header, text }) => keyInHeader(header, text)),
  ];
}
