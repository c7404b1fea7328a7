// Finds the profiles in OpenCode's global config, which is the only place where they are stored.
import { type Agent, agentNames, exists, readAgent } from "../opencode/agents.ts";
import { type ConfigFile, type ConfigLocation, readConfigFiles } from "../opencode/config-file.ts";
import { joinVariant } from "../opencode/model-choice.ts";
import { openCodeFolders } from "../opencode/paths.ts";
import { UsageError } from "../support/errors.ts";
import type { Environment } from "../support/process.ts";
import { nameList } from "../support/text.ts";
import { agentName, DEFAULT_PROFILE, LEGACY_ORCHESTRATOR, profileOfOrchestrator, ROLES, type Role } from "./names.ts";

export interface Profile {
  readonly name: string;
  readonly agents: Readonly<Record<Role, Agent>>;
}

export interface ResolvedProfile {
  /** The orchestrator's key. */
  readonly agent: string;
  /** `provider/model[#variant]`, or `undefined` when the orchestrator has no model of its own. */
  readonly model: string | undefined;
}

export function globalConfig(env: Environment = process.env): ConfigLocation {
  return { scope: "global", folder: openCodeFolders(env).config };
}

/** What OpenCode needs to run on a profile. An unknown name is a usage error that lists the known ones. */
export async function resolveProfile(name: string, env: Environment = process.env): Promise<ResolvedProfile> {
  const { orchestrator } = findProfile(await readConfigFiles(globalConfig(env)), name).agents;
  // OpenCode fills in placeholders in its config, but not on its command line.
  const fill = (text: string): string => text.replace(/\{env:([^}]+)\}/g, (_, key: string) => env[key] ?? "");
  const model = orchestrator.model && fill(joinVariant(orchestrator.model));
  return { agent: orchestrator.name, model: model && !model.includes("{file:") ? model : undefined };
}

/** The default profile first, then the others by name. */
export function profileNames(files: readonly ConfigFile[]): string[] {
  const named = agentNames(files).flatMap((agent) => {
    const name = profileOfOrchestrator(agent);
    return name !== undefined && readAgent(files, agent).mode !== "subagent" ? [name] : [];
  });
  return [...(exists(readOrchestrator(files, DEFAULT_PROFILE)) ? [DEFAULT_PROFILE] : []), ...named.sort()];
}

export function findProfile(files: readonly ConfigFile[], typedName: string): Profile {
  const [name, known] = [typedName.toLowerCase(), profileNames(files)];
  if (known.includes(name)) return readProfile(files, name);
  throw new UsageError(
    `There is no profile named "${typedName}"`,
    known.length > 0 ? `The profiles are ${nameList(known, 50)}` : "There are none yet. Run: patchlab sync",
  );
}

/** The agents of a profile, whether or not they exist yet. */
export function readProfile(files: readonly ConfigFile[], name: string): Profile {
  const read = (role: Role): Agent =>
    role === "orchestrator" ? readOrchestrator(files, name) : readAgent(files, agentName(name, role));
  return { name, agents: Object.fromEntries(ROLES.map((role) => [role, read(role)])) as Record<Role, Agent> };
}

/** Why a new profile cannot have this name: it would take over agents that belong to somebody else. */
export function clashOfNewProfile(files: readonly ConfigFile[], name: string): string | undefined {
  const taken = Object.values(readProfile(files, name).agents).find(exists);
  return taken && `The name "${name}" would take over the agent ${taken.name}, which belongs to no profile`;
}

function readOrchestrator(files: readonly ConfigFile[], profile: string): Agent {
  const current = readAgent(files, agentName(profile, "orchestrator"));
  if (exists(current) || profile !== DEFAULT_PROFILE) return current;
  const legacy = readAgent(files, LEGACY_ORCHESTRATOR);
  return exists(legacy) ? legacy : current;
}
