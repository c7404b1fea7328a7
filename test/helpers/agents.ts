import { serveAgents } from "../../scripts/agent-packages.ts";
import { CLAUDE } from "../../src/adapters/claude/agent.ts";
import { CODEX } from "../../src/adapters/codex/agent.ts";
import { GEMINI } from "../../src/adapters/gemini/agent.ts";
import type { SandboxUser } from "./sandbox.ts";

export const AGENT_KEY = "real-secret-of-the-provider";

/**
 * Points Claude Code, Codex and Gemini CLI at the user's scripted model, as a user with a gateway would.
 * Their packages come from a registry on loopback, until the result is disposed of.
 */
export function useAgents(user: SandboxUser) {
  const registry = serveAgents();
  const { origin } = new URL(user.model.url);
  Object.assign(user.env, {
    BUN_CONFIG_REGISTRY: registry.url.origin,
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: AGENT_KEY,
    OPENAI_API_KEY: AGENT_KEY,
    GOOGLE_GEMINI_BASE_URL: origin,
    GEMINI_API_KEY: AGENT_KEY,
  });
  // Whichever versions this machine has, only these are served.
  const versions = [CLAUDE, CODEX, GEMINI].map(({ name, defaultVersion }) => [name, { version: defaultVersion }]);
  user.writeHome({
    ".codex/config.toml": `openai_base_url = "${user.model.url}"\nmodel = "main"\n`,
    // Left to choose, it first asks another model.
    ".gemini/settings.json": { model: { name: "main" } },
    ".patchlab/configuration.yaml": { tool_configuration: Object.fromEntries(versions) },
  });
  return { [Symbol.dispose]: () => void registry.stop(true) };
}
