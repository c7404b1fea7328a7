// What each of a profile's eleven agents has to say.
import type { AgentChange } from "../opencode/agent-edits.ts";
import type { ModelChoice } from "../opencode/model-choice.ts";
import { type DelegationRule, effectOn, stricter } from "../opencode/permissions.ts";
import { nameList } from "../support/text.ts";
import type { RoleModels } from "./assignments.ts";
import { agentName, DEFAULT_PROFILE, PHASES, type Phase } from "./names.ts";
import type { Profile } from "./profiles.ts";
import { orchestratorPrompt, PHASE_DESCRIPTIONS, promptPath, replaceGeneratedPart } from "./workflow.ts";

export interface OrchestratorContext {
  /** The user's top-level rules. */
  readonly globalRules: readonly DelegationRule[];
  /** An external manager has extended the prompt and the delegation rules, so they are kept. */
  readonly isManagedElsewhere: boolean;
  /** Tells the user about a setting that is lost or has no effect. */
  warn(message: string): void;
}

export interface PromptFolder {
  readonly absolute: string;
  /** How a config that travels to another machine names it: `~/.config/opencode` or `.` */
  readonly portable: string;
}

export function phaseChange(profile: Profile, phase: Phase, models: RoleModels, folder: PromptFolder): AgentChange {
  const { prompt } = profile.agents[phase];
  return {
    defaults: { description: PHASE_DESCRIPTIONS[phase], mode: "subagent", hidden: true },
    model: models[phase],
    prompt: needsPromptReference(prompt, phase, folder) ? `{file:${folder.portable}/${promptPath(phase)}}` : undefined,
  };
}

export function orchestratorChange(profile: Profile, models: RoleModels, context: OrchestratorContext): AgentChange {
  const { name, agents } = profile;
  const modelOf = (phase: Phase): ModelChoice | undefined =>
    phase in models ? (models[phase] ?? undefined) : agents[phase].model;
  return {
    defaults: {
      description: `Spec-driven development${name === DEFAULT_PROFILE ? "" : ` (${name} profile)`}`,
      mode: "primary",
    },
    model: models.orchestrator,
    prompt: updatedPrompt(profile, orchestratorPrompt(name, modelOf), context),
    delegation: delegationRules(profile, context),
  };
}

/** A missing prompt, and a machine-bound pointer to the shared one, are ours to write. Any other is the user's. */
function needsPromptReference(prompt: string | undefined, phase: Phase, folder: PromptFolder): boolean {
  if (!prompt || prompt.includes(`skills/sdd-${phase}/SKILL.md`)) return true;
  const path = /^\{file:([^}]+)\}$/.exec(prompt)?.[1]?.replace(/\\+/g, "/");
  return (
    path !== undefined &&
    (path.endsWith(`/opencode/${promptPath(phase)}`) || path === `${folder.absolute}/${promptPath(phase)}`)
  );
}

function updatedPrompt({ agents }: Profile, generated: string, context: OrchestratorContext): string | undefined {
  const { name, prompt } = agents.orchestrator;
  if (!prompt) return generated;
  if (context.isManagedElsewhere) return undefined;
  const updated = replaceGeneratedPart(prompt, generated);
  if (updated === undefined) context.warn(`${name} gets patchlab's prompt in place of its own`);
  return updated ?? generated;
}

/** Exact names, since a pattern such as `sdd-*-cheap` would also match the profile `very-cheap`. */
function delegationRules(profile: Profile, context: OrchestratorContext): DelegationRule[] {
  const { name, delegation } = profile.agents.orchestrator;
  const team = PHASES.map((phase) => agentName(profile.name, phase));
  const usersOwn = delegation.filter(({ pattern, effect }) => pattern !== "*" || effect !== "deny");
  const foreign = usersOwn.filter(({ pattern }) => pattern !== "*" && !team.includes(pattern));
  const lost = context.isManagedElsewhere ? [] : foreign.filter(({ effect }) => effect !== "deny");
  if (lost.length > 0) context.warn(`${name} stops delegating to ${nameList(lost.map(({ pattern }) => pattern))}`);

  const denied = team.filter((agent) => effectOn(agent, context.globalRules) === "deny");
  if (denied.length > 0) context.warn(`Your global permissions keep ${name} from delegating to ${nameList(denied, 3)}`);

  const leading: DelegationRule[] = [{ pattern: "*", effect: "deny" }, ...(context.isManagedElsewhere ? foreign : [])];
  const teamRules = team.flatMap((agent): DelegationRule[] => {
    const own = effectOn(agent, usersOwn);
    // A global ban is left to the blanket rule. Written out, it would pass for the user's own and outlive the ban.
    if (denied.includes(agent) && own !== "deny" && effectOn(agent, leading) === "deny") return [];
    return [{ pattern: agent, effect: stricter(own, effectOn(agent, context.globalRules)) }];
  });
  return [...leading, ...teamRules];
}
