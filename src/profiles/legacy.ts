// Carries over the configs that gentle-ai wrote.
import { changeAgent, type FileEdit, removeAgent } from "../opencode/agent-edits.ts";
import { type Redirection, redirectConfig, renameAgent } from "../opencode/agent-references.ts";
import { type Agent, type AgentEntry, exists, readAgent } from "../opencode/agents.ts";
import type { ConfigFile } from "../opencode/config-file.ts";
import { BASE_ORCHESTRATOR, LEGACY_ORCHESTRATOR } from "./names.ts";

export const MIGRATION = { from: LEGACY_ORCHESTRATOR, to: BASE_ORCHESTRATOR } as const satisfies Redirection;

const GRANTED_TO_ALL = ["read", "write", "edit", "bash"];
const GRANTED = [...GRANTED_TO_ALL, "delegate", "delegation_list", "delegation_read"];

/** Moves the legacy orchestrator to its present key. Where both exist, it can only hand over its model. */
export function migrateOrchestrator(files: readonly ConfigFile[]): FileEdit[] {
  const { from, to } = MIGRATION;
  const [legacy, base] = [readAgent(files, from), readAgent(files, to)];
  if (!exists(legacy)) return [];
  const references = redirectConfig(files, MIGRATION);
  if (!exists(base)) return [...renameAgent(files, from, to), ...references];
  const model = base.model ? undefined : legacy.model;
  return [...changeAgent(files, base, { defaults: {}, model }), ...removeAgent(files, from), ...references];
}

/** An ownership marker, which OpenCode would send to the provider as a request field. */
export function removeMarker(agent: Agent): FileEdit[] {
  return removeFields(agent, ({ fields }) => ("__managed_by" in fields ? [["__managed_by"]] : []));
}

/** gentle-ai switched its agents' tools on, which overrides the user's global rules, such as a ban on reading .env. */
export function removeBlanketGrants(agent: Agent): FileEdit[] {
  return removeFields(agent, ({ fields: { tools = {}, permission } }) => {
    if (!GRANTED_TO_ALL.every((tool) => tool in tools)) return [];
    const granted = GRANTED.filter((tool) => tools[tool] === true);
    const isAll = granted.length === Object.keys(tools).length;
    // Tools that save OpenCode's loaded config write each grant a second time, as a permission.
    const copies = granted.filter((tool) => typeof permission === "object" && permission[tool] === "allow");
    return [
      ...(isAll ? [["tools"]] : granted.map((tool) => ["tools", tool])),
      ...copies.map((tool) => ["permission", tool]),
    ];
  });
}

function removeFields(agent: Agent, pathsIn: (entry: AgentEntry) => string[][]): FileEdit[] {
  return agent.entries.flatMap((entry) =>
    pathsIn(entry).map((path) => ({ file: entry.file, path: [entry.section, agent.name, ...path], value: undefined })),
  );
}
