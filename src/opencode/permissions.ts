// Which agents an agent may delegate to, in both of OpenCode's spellings.
import * as v from "valibot";
import type { ConfigFile } from "./config-file.ts";
import { readSetting } from "./config-text.ts";

/** From the most to the least permissive. */
const EFFECTS = ["allow", "ask", "deny"] as const;
export type Effect = (typeof EFFECTS)[number];

/** Of the rules whose pattern matches an agent's name, the last one wins. */
export interface DelegationRule {
  readonly pattern: string;
  readonly effect: Effect;
}

/** A placeholder could stand for anything, so the user is asked. */
const EffectSchema = v.pipe(
  v.string(),
  v.transform((text): Effect => EFFECTS.find((effect) => effect === text) ?? "ask"),
);

/** Version 1's `permission`, and version 2's `permissions`. */
export const PermissionFields = v.object({
  permission: v.optional(
    v.union([EffectSchema, v.record(v.string(), v.union([EffectSchema, v.record(v.string(), EffectSchema)]))]),
  ),
  permissions: v.optional(v.array(v.object({ action: v.string(), resource: v.string(), effect: EffectSchema }))),
  tools: v.optional(v.record(v.string(), v.unknown())),
});
type PermissionFields = v.InferOutput<typeof PermissionFields>;

/** What the delegation tool is called in version 1 and in version 2. */
export const DELEGATION_ACTION = { 1: "task", 2: "subagent" } as const;

export function delegationRules({ permission = {}, permissions = [] }: PermissionFields): DelegationRule[] {
  const byAction = typeof permission === "string" ? { "*": permission } : permission;
  const older = Object.entries(byAction)
    .filter(([action]) => matches(action, DELEGATION_ACTION[1]))
    .flatMap(([, rule]) => Object.entries(typeof rule === "string" ? { "*": rule } : rule))
    .map(([pattern, effect]) => ({ pattern, effect }));
  const newer = permissions
    .filter(({ action }) => matches(action, DELEGATION_ACTION[2]))
    .map(({ resource, effect }) => ({ pattern: resource, effect }));
  return [...older, ...newer];
}

/** The user's top-level rules, which an agent's own rules would override. */
export function globalDelegationRules(files: readonly ConfigFile[]): DelegationRule[] {
  return files.flatMap((file): DelegationRule[] => {
    const fields = readSetting(file, [], PermissionFields);
    const isSwitchedOff = fields.tools?.[DELEGATION_ACTION[1]] === false;
    return [...(isSwitchedOff ? [{ pattern: "*", effect: "deny" } as const] : []), ...delegationRules(fields)];
  });
}

export function effectOn(agent: string, rules: readonly DelegationRule[]): Effect {
  return rules.findLast(({ pattern }) => matches(pattern, agent))?.effect ?? "allow";
}

export function stricter(a: Effect, b: Effect): Effect {
  return EFFECTS.indexOf(a) > EFFECTS.indexOf(b) ? a : b;
}

/** OpenCode's patterns know `*` and `?` only. */
function matches(pattern: string, name: string): boolean {
  if (pattern === "*" || pattern === name) return true;
  if (!pattern.includes("*") && !pattern.includes("?")) return false;
  const source = RegExp.escape(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".");
  return new RegExp(`^${source}$`, "s").test(name);
}
