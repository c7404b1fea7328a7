// Turns changes to agents into edits of the files that hold them, each in its own spelling.
import { AGENT_SECTIONS, type Agent, type AgentEntry, exists, PROMPT_FIELD } from "./agents.ts";
import type { ConfigFile } from "./config-file.ts";
import type { JsonObject } from "./config-text.ts";
import { type ConfigEdit, editConfig, type Json, valueAt } from "./config-text.ts";
import { joinVariant, type ModelChoice } from "./model-choice.ts";
import { DELEGATION_ACTION, type DelegationRule } from "./permissions.ts";

export type FileEdit = ConfigEdit & { readonly file: ConfigFile };

/** What is left out stays as it is. */
export interface AgentChange {
  /** Fields that are written only where the agent has none. */
  readonly defaults: JsonObject;
  /** `null` takes the model away. */
  readonly model?: ModelChoice | null;
  readonly prompt?: string;
  readonly delegation?: readonly DelegationRule[];
}

type FieldEdit = readonly [path: readonly string[], value: Json | undefined];

/**
 * A new agent goes to the last file, in the spelling that both versions read. OpenCode merges an agent's entries,
 * so a field is changed in every entry that has it, and otherwise added to the one with precedence.
 */
export function changeAgent(files: readonly ConfigFile[], agent: Agent, change: AgentChange): FileEdit[] {
  const fresh: AgentEntry = { file: files.at(-1) as ConfigFile, section: "agent", fields: {} };
  const entries = exists(agent) ? agent.entries : [fresh];
  const { defaults, model, prompt, delegation } = change;

  return entries.flatMap((entry) => {
    const isHomeOf = (has: (candidate: AgentEntry) => boolean): boolean =>
      has(entry) || (entry === entries.at(-1) && !entries.some(has));
    const fields: FieldEdit[] = Object.entries(defaults)
      .filter(([key]) => !(key in entry.fields) && isHomeOf((other) => key in other.fields))
      .map(([key, value]) => [[key], value]);
    if (model !== undefined) fields.push(...modelEdits(entry, isHomeOf(hasModel) ? model : null));
    if (prompt !== undefined && isHomeOf(hasPrompt)) fields.push([[PROMPT_FIELD[entry.section]], prompt]);
    if (delegation && isHomeOf(hasDelegation)) fields.push(...delegationEdits(entry, delegation));
    // Most syncs change few agents, and a file without edits is not parsed again.
    return fields
      .filter((edit) => !isAlreadySo(entry, edit))
      .map(([path, value]) => ({ file: entry.file, path: [entry.section, agent.name, ...path], value }));
  });
}

export function removeAgent(files: readonly ConfigFile[], name: string): FileEdit[] {
  return files.flatMap((file) => AGENT_SECTIONS.map((section) => ({ file, path: [section, name], value: undefined })));
}

/** The text of each file after its edits. */
export function editedTexts(files: readonly ConfigFile[], edits: readonly FileEdit[]): string[] {
  const byFile = Map.groupBy(edits, (edit) => edit.file);
  return files.map((file) => {
    const own = byFile.get(file);
    return own ? editConfig(file, own) : file.text;
  });
}

function isAlreadySo({ fields }: AgentEntry, [path, value]: FieldEdit): boolean {
  const current = valueAt(fields as JsonObject, path);
  // The order of permission rules matters.
  return current === value || JSON.stringify(current) === JSON.stringify(value);
}

const hasModel = ({ fields }: AgentEntry): boolean => fields.model !== undefined;
const hasPrompt = ({ fields, section }: AgentEntry): boolean => PROMPT_FIELD[section] in fields;

function hasDelegation({ fields: { permission, permissions = [] } }: AgentEntry): boolean {
  if (typeof permission === "object" && DELEGATION_ACTION[1] in permission) return true;
  return permissions.some(({ action }) => action === DELEGATION_ACTION[2]);
}

function modelEdits({ section }: AgentEntry, choice: ModelChoice | null): FieldEdit[] {
  if (section === "agents") return [[["model"], choice ? joinVariant(choice) : undefined]];
  return [
    [["model"], choice?.model],
    [["variant"], choice?.variant],
  ];
}

function delegationEdits({ section, fields }: AgentEntry, rules: readonly DelegationRule[]): FieldEdit[] {
  if (section === "agent") {
    const byPattern = Object.fromEntries(rules.map(({ pattern, effect }) => [pattern, effect]));
    if (typeof fields.permission !== "string") return [[["permission", DELEGATION_ACTION[1]], byPattern]];
    return [[["permission"], { "*": fields.permission, [DELEGATION_ACTION[1]]: byPattern }]];
  }
  const action = DELEGATION_ACTION[2];
  const wanted = rules.map(({ pattern, effect }) => ({ action, resource: pattern, effect }));
  const { ours = [], others = [] } = Object.groupBy(fields.permissions ?? [], (rule) =>
    rule.action === action ? "ours" : "others",
  );
  return Bun.deepEquals(ours, wanted) ? [] : [[["permissions"], [...others, ...wanted]]];
}
