// The only file that names a built-in tool. An adapter's code loads when a sandbox uses it.

import { PatchlabError } from "../support/errors.ts";
import type { BuiltInTool, ToolRegistry } from "../tools/registry.ts";
import type { Agent } from "./agent/agent.ts";
import { AgentSettings } from "./agent/settings.ts";
import { withHostVariables } from "./host-variables.ts";
import { listTools } from "./manifest/catalogue.ts";
import { findPinningFlag } from "./opencode/run/passthrough.ts";
import { OpenCodeSettings } from "./opencode/settings.ts";

const openCode: BuiltInTool<OpenCodeSettings> = {
  name: "opencode",
  displayName: "OpenCode",
  settings: OpenCodeSettings,
  findPinningFlag,
  findRules: async (read) => (await import("./opencode/config/rules.ts")).findRules(read),
  load: async (...args) => (await import("./opencode/tool.ts")).openCodeTool(...args),
  loadDoctor: async (interaction) => (await import("./opencode/doctor.ts")).openCodeDoctor(interaction),
};

/** `rules` are the agent's own files in a project's folder. */
function builtInAgent(
  name: string,
  displayName: string,
  rules: readonly string[],
  loadAgent: () => Promise<Agent>,
): BuiltInTool<AgentSettings> {
  return {
    name,
    displayName,
    settings: AgentSettings,
    yieldsName: true,
    findRules: async () => [...rules],
    load: async (...args) => (await import("./agent/tool.ts")).agentTool(await loadAgent(), ...args),
    examine: async (settings, { events }) =>
      (await import("./agent/doctor.ts")).examineAgent({ agent: await loadAgent(), settings, events }),
  };
}

const claude = builtInAgent(
  "claude",
  "Claude Code",
  [".claude/CLAUDE.md", ".claude/rules", ".claude/settings.json"],
  async () => (await import("./claude/agent.ts")).CLAUDE,
);

const codex = builtInAgent(
  "codex",
  "Codex CLI",
  ["AGENTS.override.md", ".codex/config.toml", ".codex/rules"],
  async () => (await import("./codex/agent.ts")).CODEX,
);

const gemini = builtInAgent(
  "gemini",
  "Gemini CLI",
  ["GEMINI.md"],
  async () => (await import("./gemini/agent.ts")).GEMINI,
);

const shell: BuiltInTool = {
  name: "shell",
  displayName: "A plain shell",
  load: async (request, _settings, { events }) => (await import("./manifest/tool.ts")).shellTool(request, events),
};

export const BUILT_IN_TOOLS: ToolRegistry["builtIns"] = [openCode, claude, codex, gemini, shell];

export function createToolRegistry(builtIns: ToolRegistry["builtIns"]): ToolRegistry {
  const loadAlone: ToolRegistry["load"] = async (request, settings, interaction) => {
    const { name, manifest } = request;
    if (manifest) return (await import("./manifest/tool.ts")).manifestTool(manifest, request, interaction.events);
    const builtIn = builtIns.find((tool) => tool.name === name);
    if (builtIn) return builtIn.load(request, settings[name], interaction);
    throw new PatchlabError(`This patchlab has no tool named ${name}`, { hints: ["Upgrade patchlab"] });
  };
  return {
    builtIns,
    list: (repositoryRoots, events) => listTools(builtIns, repositoryRoots, events),
    load: async (request, settings, interaction) =>
      withHostVariables(await loadAlone(request, settings, interaction), request.hostVariables, interaction.events),
  };
}
