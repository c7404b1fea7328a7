// Reads agents from OpenCode's config, whichever files and spellings they are spread over.
import * as v from "valibot";
import type { ConfigFile } from "./config-file.ts";
import { configError, readSetting } from "./config-text.ts";
import { type ModelChoice, splitVariant } from "./model-choice.ts";
import { ModelObject } from "./model-object.ts";
import { type DelegationRule, delegationRules, PermissionFields } from "./permissions.ts";

/** Version 1's key, which both versions read, and version 2's own. */
export const AGENT_SECTIONS = ["agent", "agents"] as const;
export type AgentSection = (typeof AGENT_SECTIONS)[number];

const AgentFields = v.looseObject({
  ...PermissionFields.entries,
  mode: v.optional(v.string()),
  prompt: v.optional(v.string()),
  system: v.optional(v.string()),
  model: v.optional(v.union([v.string(), ModelObject])),
  variant: v.optional(v.string()),
});

/** What one file says about an agent. */
export interface AgentEntry {
  readonly file: ConfigFile;
  readonly section: AgentSection;
  readonly fields: v.InferOutput<typeof AgentFields>;
}

export interface Agent {
  readonly name: string;
  /** The one that has precedence comes last. Empty when there is no such agent. */
  readonly entries: readonly AgentEntry[];
  readonly mode: string | undefined;
  readonly prompt: string | undefined;
  readonly model: ModelChoice | undefined;
  readonly delegation: readonly DelegationRule[];
}

export const PROMPT_FIELD = { agent: "prompt", agents: "system" } as const;

export function agentNames(files: readonly ConfigFile[]): string[] {
  const names = files.flatMap((file) => AGENT_SECTIONS.flatMap((section) => Object.keys(sectionOf(file, section))));
  return [...new Set(names)];
}

export function readAgent(files: readonly ConfigFile[], name: string): Agent {
  const entries = files.flatMap((file): AgentEntry[] => {
    // Within a file, an entry in version 2's spelling replaces the other one whole.
    const section = AGENT_SECTIONS.findLast((candidate) => Object.hasOwn(sectionOf(file, candidate), name));
    return section ? [{ file, section, fields: readSetting(file, [section, name], AgentFields) }] : [];
  });
  const last = <T>(read: (entry: AgentEntry) => T | undefined): T | undefined =>
    entries.map(read).findLast((value) => value !== undefined);
  return {
    name,
    entries,
    mode: last(({ fields }) => fields.mode),
    prompt: last(({ fields, section }) => fields[PROMPT_FIELD[section]]),
    model: entries.reduce(overrideModel, undefined),
    delegation: entries.flatMap(({ fields }) => delegationRules(fields)),
  };
}

export function exists(agent: Agent): boolean {
  return agent.entries.length > 0;
}

function overrideModel(earlier: ModelChoice | undefined, { fields }: AgentEntry): ModelChoice | undefined {
  const choice = fields.model ? splitVariant(fields.model) : earlier;
  return choice && fields.variant ? { model: choice.model, variant: fields.variant } : choice;
}

function sectionOf(file: ConfigFile, section: AgentSection): object {
  const { [section]: agents = {} } = file.config;
  if (typeof agents === "object" && agents !== null && !Array.isArray(agents)) return agents;
  throw configError(file, [section], `"${section}" must be an object`);
}
