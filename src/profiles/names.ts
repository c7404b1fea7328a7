// What profiles and their agents are called. The agent keys are gentle-ai's, so its users' configs carry over.
import { UsageError } from "../support/errors.ts";

export const PHASES = [
  "init",
  "explore",
  "propose",
  "spec",
  "design",
  "tasks",
  "apply",
  "verify",
  "archive",
  "onboard",
] as const;
export type Phase = (typeof PHASES)[number];

export const ROLES = ["orchestrator", ...PHASES] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_PROFILE = "default";
export const BASE_ORCHESTRATOR = "gentle-orchestrator";
export const LEGACY_ORCHESTRATOR = "sdd-orchestrator";

const RESERVED_NAMES = [DEFAULT_PROFILE, LEGACY_ORCHESTRATOR];
const SLUG = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const MAX_NAME_LENGTH = 64;

export function agentName(profile: string, role: Role): string {
  if (profile !== DEFAULT_PROFILE) return `sdd-${role}-${profile}`;
  return role === "orchestrator" ? BASE_ORCHESTRATOR : `sdd-${role}`;
}

/** The named profile whose orchestrator has this key. */
export function profileOfOrchestrator(agent: string): string | undefined {
  const name = /^sdd-orchestrator-(.+)$/.exec(agent)?.[1];
  return name !== undefined && problemWithName(name) === undefined ? name : undefined;
}

/** Checks a name that is already lowercased. */
export function problemWithName(name: string): string | undefined {
  if (RESERVED_NAMES.includes(name)) return `"${name}" is reserved for the base orchestrator`;
  if (name.length > MAX_NAME_LENGTH) return `A profile's name has at most ${MAX_NAME_LENGTH} characters`;
  if (SLUG.test(name)) return undefined;
  return `"${name}" is not a profile name: use letters, digits and inner hyphens, as in premium-v2`;
}

export function parseProfileName(typed: string): string {
  const name = typed.toLowerCase();
  const problem = problemWithName(name);
  if (problem === undefined) return name;
  throw new UsageError(problem, ...(name === DEFAULT_PROFILE ? ["Set its models with: patchlab profile"] : []));
}
