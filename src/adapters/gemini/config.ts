// The user's Gemini CLI configuration. Its stored login is never read: Google's terms leave that to Gemini CLI.

import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import type { JsonObject } from "../../opencode/config-splice.ts";
import { unlessMissing } from "../../support/files.ts";
import type { AgentConfig, ConfigSources, UserValues } from "../agent/agent.ts";
import { variablesIn, variablesWhere } from "../agent/read-config.ts";
import { mergeConfigs, objectAt, textAt, textsIn, valueAt, without } from "../shared/json.ts";
import { cloudNotice, keysIn } from "../shared/provider.ts";

const USUAL_URL = "https://generativelanguage.googleapis.com";
const KEY = "GEMINI_API_KEY";
const FORWARDED = /^(GEMINI_(API_KEY|MODEL)|GOOGLE_(GEMINI_BASE_URL|GENAI_\w+|CLOUD_(PROJECT|LOCATION)))$/;
const SIGN_IN_URLS = ["oauth2", "www", "cloudcode-pa"].map((name) => `https://${name}.googleapis.com`);

const FORCED: JsonObject = {
  privacy: { usageStatisticsEnabled: false },
  general: {
    enableAutoUpdate: false,
    enableAutoUpdateNotification: false,
    // Otherwise a sandbox that rests for a month loses its conversation.
    sessionRetention: { enabled: false },
  },
  ide: { enabled: false, hasSeenNudge: true },
  // Its own sandboxes cannot start inside a container.
  tools: { sandbox: false },
  security: { toolSandboxing: false },
};
const ENVIRONMENT = { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true", NO_BROWSER: "true" };

interface Login extends Pick<AgentConfig, "provider" | "missingLogin" | "loginNotice"> {
  /** As `security.auth.selectedType` names it. */
  readonly method: string;
}

export async function readGeminiConfig({ env, folder, flags, read }: ConfigSources): Promise<AgentConfig> {
  const [own, dotEnv] = await Promise.all([read(join(folder, "settings.json")), read(join(folder, ".env"))]);
  const variables = {
    ...variablesIn(dotEnv),
    ...variablesWhere(env, (name) => FORWARDED.test(name) || name in dotEnv),
  };
  const { method, ...login } = loginOf(textAt(own, "security", "auth", "selectedType"), variables);
  const [instructions = "GEMINI.md"] = [...textsIn(valueAt(own, "context", "fileName") ?? null)].map(({ text }) =>
    basename(text),
  );
  const extensions = (await unlessMissing(readdir(join(folder, "extensions"), { withFileTypes: true }))) ?? [];
  return {
    settings: without(own, ["mcpServers"]),
    mcpServers: objectAt(own, "mcpServers"),
    variables,
    ...login,
    model: variables.GEMINI_MODEL ?? textAt(own, "model", "name"),
    leftBehind: extensions.some((entry) => entry.isDirectory()) ? ["extensions"] : [],
    instructions,
    flags,
    write({ settings, mcpServers, variables, baseUrl }) {
      const config = mergeConfigs([settings, FORCED, { mcpServers, security: { auth: { selectedType: method } } }]);
      const address = baseUrl && baseUrl !== USUAL_URL ? { GOOGLE_GEMINI_BASE_URL: baseUrl } : undefined;
      return {
        files: { ".gemini/settings.json": JSON.stringify(config) },
        environment: { ...variables, ...ENVIRONMENT, ...address },
      };
    },
  };
}

function loginOf(chosen: string | undefined, variables: UserValues["variables"]): Login {
  if (chosen === "vertex-ai" || (!chosen && variables.GOOGLE_GENAI_USE_VERTEXAI === "true"))
    return { method: "vertex-ai", loginNotice: cloudNotice("Vertex AI") };

  const baseUrl = variables.GOOGLE_GEMINI_BASE_URL ?? USUAL_URL;
  const keys = keysIn(variables, [KEY]);
  if (keys.length > 0) {
    const notice = `Gemini CLI runs on ${KEY}, as patchlab never reads its Google login`;
    return {
      method: "gemini-api-key",
      provider: { baseUrl, keys, pricing: { providers: ["google"] } },
      loginNotice: chosen === "oauth-personal" ? notice : undefined,
    };
  }
  const missingLogin = {
    problem: "Gemini CLI has no key, and patchlab never reads its stored login",
    advice: [`Set ${KEY}`],
    signInUrls: SIGN_IN_URLS,
  };
  return { method: chosen ?? "oauth-personal", provider: { baseUrl, keys }, missingLogin };
}
