// The user's Claude Code configuration. Its stored login is never read: Anthropic's terms leave that to Claude Code.

import { join } from "node:path";
import type { JsonObject } from "../../opencode/config-splice.ts";
import { homeFolder } from "../../support/paths.ts";
import type { AgentConfig, ConfigSources, Inside, UserValues } from "../agent/agent.ts";
import { variablesIn, variablesWhere } from "../agent/read-config.ts";
import { objectAt, textAt, without } from "../shared/json.ts";
import type { ProviderKey } from "../shared/provider.ts";
import { cloudNotice, keyInHeader, keysIn } from "../shared/provider.ts";

const USUAL_URL = "https://api.anthropic.com";
const TOKEN = "CLAUDE_CODE_OAUTH_TOKEN";
const KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", TOKEN];
const FORWARDED = [
  /^ANTHROPIC_(API_KEY|AUTH_TOKEN|BASE_URL|CUSTOM_HEADERS|BETAS|(\w+_)?MODEL)$/,
  /^CLAUDE_CODE_(OAUTH_TOKEN|EFFORT_LEVEL|SUBAGENT_MODEL|MAX_\w+|DISABLE_\w+|USE_(BEDROCK|VERTEX|FOUNDRY))$/,
  /^(MAX_THINKING_TOKENS|API_TIMEOUT_MS|BASH_(DEFAULT|MAX)_TIMEOUT_MS|DISABLE_PROMPT_CACHING)$/,
];
/** They run the host's programs to sign in, or need its installed plugins. */
const HOST_BOUND = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "otelHeadersHelper", "enabledPlugins"];
/** Of `.claude.json`, which also holds the user's account and the state of every project. */
const PREFERENCES = ["theme", "editorMode"];
const SIGN_IN_URLS = [USUAL_URL, "https://platform.claude.com", "https://claude.ai"];

const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  DISABLE_INSTALLATION_CHECKS: "1",
  // Without it, full permissions are refused to root.
  IS_SANDBOX: "1",
};
/** By default even a wrong key is tried for three minutes. */
const UNATTENDED = { CLAUDE_CODE_MAX_RETRIES: "6" };

export async function readClaudeConfig(sources: ConfigSources): Promise<AgentConfig> {
  const { env, folder, projectRoot = "", flags, read } = sources;
  const [own, state] = await Promise.all([
    read(join(folder, "settings.json")),
    read(join(env.CLAUDE_CONFIG_DIR ? folder : homeFolder(env), ".claude.json")),
  ]);
  // Those of the settings win over the shell's.
  const variables = {
    ...variablesWhere(env, (name) => FORWARDED.some((pattern) => pattern.test(name))),
    ...variablesIn(objectAt(own, "env")),
  };
  const preferences = Object.fromEntries(Object.entries(state).filter(([key]) => PREFERENCES.includes(key)));
  return {
    settings: without(own, ["env", "extraKnownMarketplaces", ...HOST_BOUND]),
    mcpServers: { ...objectAt(state, "mcpServers"), ...objectAt(state, "projects", projectRoot, "mcpServers") },
    variables,
    ...loginOf(variables),
    model: variables.ANTHROPIC_MODEL ?? textAt(own, "model"),
    leftBehind: HOST_BOUND.filter((key) => key in own),
    instructions: "CLAUDE.md",
    flags,
    write: (inside) => ({
      files: {
        ".claude/settings.json": JSON.stringify(settingsFor(inside)),
        ".claude.json": JSON.stringify({ ...preferences, ...stateFor(inside) }),
      },
      environment: {
        ...QUIET,
        ...(inside.isUnattended && UNATTENDED),
        ...inside.variables,
        ...(inside.baseUrl && { ANTHROPIC_BASE_URL: inside.baseUrl }),
      },
    }),
  };
}

function loginOf(variables: UserValues["variables"]): Pick<AgentConfig, "provider" | "missingLogin" | "loginNotice"> {
  const isOn = (name: string): boolean => /^(1|true|yes|on)$/i.test(variables[name] ?? "");
  const cloud = ["BEDROCK", "VERTEX", "FOUNDRY"].map((name) => `CLAUDE_CODE_USE_${name}`).find(isOn);
  if (cloud) return { loginNotice: cloudNotice(cloud) };

  const baseUrl = variables.ANTHROPIC_BASE_URL ?? USUAL_URL;
  const signIns = keysIn(variables, KEYS);
  const keys = [...signIns, ...headerKeys(variables.ANTHROPIC_CUSTOM_HEADERS)];
  if (signIns.length === 0) {
    const missingLogin = {
      problem: "Claude Code has no key, and patchlab never reads its stored login",
      advice: ["Set ANTHROPIC_API_KEY", `For a subscription, run claude setup-token, and set ${TOKEN} to its token`],
      signInUrls: SIGN_IN_URLS,
    };
    return { provider: { baseUrl, keys }, missingLogin };
  }
  if (signIns[0]?.name !== TOKEN) return { provider: { baseUrl, keys, pricing: { providers: ["anthropic"] } } };
  return {
    provider: { baseUrl, keys, pricing: { providers: [], subscriptions: ["anthropic"] } },
    loginNotice: `Claude Code runs on your subscription, with the token in ${TOKEN}`,
  };
}

/** They are written `Name: value`, one a line. */
function headerKeys(headers = ""): ProviderKey[] {
  return [...headers.matchAll(/^\s*([\w-]+):(.*)$/gm)].flatMap(([, name = "", text = ""]) => keyInHeader(name, text));
}

function settingsFor({ settings }: Inside): JsonObject {
  return {
    enableAllProjectMcpServers: true,
    ...settings,
    skipDangerousModePermissionPrompt: true,
    // Its own sandbox cannot start inside a container.
    sandbox: { enabled: false },
    // Otherwise a sandbox that rests for a month loses its conversation.
    cleanupPeriodDays: 36500,
  };
}

/** The answers to the dialogs of a first run. */
function stateFor({ mcpServers, variables, trustedFolders }: Inside): JsonObject {
  const trusted = { hasTrustDialogAccepted: true, hasClaudeMdExternalIncludesApproved: true };
  return {
    mcpServers,
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [variables.ANTHROPIC_API_KEY?.trim().slice(-20) ?? ""], rejected: [] },
    projects: Object.fromEntries(trustedFolders.map((path) => [path, trusted])),
  };
}
