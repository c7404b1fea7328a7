// Reads `--profile` and `--profile-phase`.
import { type ModelChoice, splitVariant } from "../opencode/model-choice.ts";
import { UsageError } from "../support/errors.ts";
import { PHASES, parseProfileName, ROLES, type Role } from "./names.ts";

/** A role that is left out keeps its model; `null` takes it away. */
export type RoleModels = Readonly<Partial<Record<Role, ModelChoice | null>>>;

/** By profile name. */
export type Assignments = ReadonlyMap<string, RoleModels>;

/** Braces are refused because OpenCode would expand `{file:…}` and `{env:…}`. */
const MODEL = /^([^\s\p{Cc}{}#/:]+)[/:]([^\s\p{Cc}{}#]+(?:#[^\s\p{Cc}{}#]+)?)$/u;

/** A phase's own flag wins over its profile's, whatever their order. */
export function parseAssignments(profileFlags: readonly string[], phaseFlags: readonly string[]): Assignments {
  const assignments = new Map<string, RoleModels>();
  const assign = (typedName: string, roles: readonly Role[], model: ModelChoice): void => {
    const name = parseProfileName(typedName);
    assignments.set(name, { ...assignments.get(name), ...Object.fromEntries(roles.map((role) => [role, model])) });
  };
  for (const flag of profileFlags) {
    const [, name = "", text = ""] = /^([^:]*):(.*)$/s.exec(flag) ?? [];
    const model = parseTypedModel(text);
    if (!model) throw malformed("--profile", "name:provider/model", flag);
    if (ROLES.some((role) => text.startsWith(`sdd-${role}:`))) {
      throw new UsageError(`--profile takes no phase, but got "${flag}"`, `Use --profile-phase ${flag}`);
    }
    assign(name, ROLES, model);
  }
  for (const flag of phaseFlags) {
    const [, name = "", phase = "", text = ""] = /^([^:]*):([^:]*):(.*)$/s.exec(flag) ?? [];
    const model = parseTypedModel(text);
    if (!model) throw malformed("--profile-phase", "name:phase:provider/model", flag);
    assign(name, [parseRole(phase)], model);
  }
  return assignments;
}

/** Stricter than a config, as the result is written into one. A colon may stand for the first slash. */
export function parseTypedModel(text: string): ModelChoice | undefined {
  const [, provider, rest] = MODEL.exec(text) ?? [];
  return provider === undefined ? undefined : splitVariant(`${provider}/${rest}`);
}

function parseRole(typed: string): Role {
  const role = ROLES.find((candidate) => candidate === typed.toLowerCase().replace(/^sdd-/, ""));
  if (role) return role;
  const known = PHASES.map((phase) => `sdd-${phase}`).join(", ");
  throw new UsageError(`Unknown phase "${typed}"`, `The phases are ${known}, and orchestrator`);
}

function malformed(flag: string, form: string, value: string): UsageError {
  return new UsageError(`${flag} must look like ${form}, but got "${value}"`, "Add #variant to set a reasoning effort");
}
