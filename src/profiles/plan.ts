// From config files and a request to the files' new text. Nothing here touches the disk.
import { changeAgent, editedTexts, type FileEdit, removeAgent } from "../opencode/agent-edits.ts";
import { type Redirection, redirectConfig } from "../opencode/agent-references.ts";
import type { ConfigChange, ConfigFile } from "../opencode/config-file.ts";
import { parseConfig } from "../opencode/config-text.ts";
import { globalDelegationRules } from "../opencode/permissions.ts";
import { UsageError } from "../support/errors.ts";
import { plural } from "../support/text.ts";
import type { Assignments } from "./assignments.ts";
import { orchestratorChange, type PromptFolder, phaseChange } from "./generate.ts";
import { MIGRATION, migrateOrchestrator, removeBlanketGrants, removeMarker } from "./legacy.ts";
import { DEFAULT_PROFILE, PHASES } from "./names.ts";
import { clashOfNewProfile, findProfile, profileNames, readProfile } from "./profiles.ts";

export const STRATEGIES = ["generated-multi", "external-single-active"] as const;
export type Strategy = (typeof STRATEGIES)[number];

export interface ConfigRequest {
  readonly assignments: Assignments;
  readonly strategy: Strategy;
  readonly promptFolder: PromptFolder;
}

export interface ConfigPlan {
  readonly changes: readonly ConfigChange[];
  /** An orchestrator's key goes away, which Markdown commands have to follow. */
  readonly redirection: Redirection | undefined;
  readonly warnings: readonly string[];
}

/** `original` comes from `readConfigForEditing`. */
export function planProfiles(original: readonly ConfigFile[], request: ConfigRequest): ConfigPlan {
  const { assignments, strategy, promptFolder } = request;
  const migration = migrateOrchestrator(original);
  const files = migration.length > 0 ? reparsed(original, migration) : original;
  const existing = profileNames(files);
  for (const name of assignments.keys()) {
    const clash = name === DEFAULT_PROFILE || existing.includes(name) ? undefined : clashOfNewProfile(files, name);
    if (clash) throw new UsageError(clash, "Choose another name, or remove that agent");
  }

  const isExternal = strategy === "external-single-active";
  const names = new Set([DEFAULT_PROFILE, ...(isExternal ? [] : existing), ...assignments.keys()]);
  const profiles = [...names].map((name) => readProfile(files, name));
  const globalRules = globalDelegationRules(files);
  const warnings = migration.length > 0 ? [`${MIGRATION.from} becomes ${MIGRATION.to}`] : [];
  const warn = (message: string): void => void warnings.push(message);

  const generated = profiles.flatMap((profile) => {
    const models = assignments.get(profile.name) ?? {};
    const context = { globalRules, warn, isManagedElsewhere: isExternal && profile.name === DEFAULT_PROFILE };
    return [
      changeAgent(files, profile.agents.orchestrator, orchestratorChange(profile, models, context)),
      ...PHASES.map((phase) =>
        changeAgent(files, profile.agents[phase], phaseChange(profile, phase, models, promptFolder)),
      ),
    ].flat();
  });
  const agents = profiles.flatMap((profile) => Object.values(profile.agents));
  const grants = agents.map(removeBlanketGrants).filter((removals) => removals.length > 0);
  if (grants.length > 0) {
    warn(`Your global permissions now apply to ${plural(grants.length, "agent")} that had every tool switched on`);
  }
  const texts = editedTexts(files, [...generated, ...grants.flat(), ...agents.flatMap(removeMarker)]);
  return { changes: changesTo(original, texts), redirection: migration.length > 0 ? MIGRATION : undefined, warnings };
}

export function planProfileRemoval(files: readonly ConfigFile[], typedName: string): ConfigPlan {
  if (typedName.toLowerCase() === DEFAULT_PROFILE) {
    throw new UsageError("The default profile cannot be deleted", "Change its models with: patchlab profile");
  }
  const { agents } = findProfile(files, typedName);
  const base = profileNames(files).includes(DEFAULT_PROFILE) ? readProfile(files, DEFAULT_PROFILE) : undefined;
  const redirection = { from: agents.orchestrator.name, to: base?.agents.orchestrator.name };
  const references = redirectConfig(files, redirection);
  const removals = Object.values(agents).flatMap((agent) => removeAgent(files, agent.name));
  const outcome = redirection.to ? `becomes ${redirection.to}` : "is removed";
  return {
    changes: changesTo(files, editedTexts(files, [...removals, ...references])),
    redirection,
    warnings: references.map(({ path }) => `${path.join(".")} named ${redirection.from}, and ${outcome}`),
  };
}

function reparsed(files: readonly ConfigFile[], edits: readonly FileEdit[]): ConfigFile[] {
  const texts = editedTexts(files, edits);
  return files.map((file, index) => {
    const edited = { ...file, text: texts[index] ?? file.text };
    return { ...edited, config: parseConfig(edited) };
  });
}

function changesTo(files: readonly ConfigFile[], texts: readonly string[]): ConfigChange[] {
  return files.flatMap(({ path, text, exists }, index) => {
    const after = texts[index] ?? text;
    return after === text ? [] : [{ path, before: exists ? text : undefined, after }];
  });
}
