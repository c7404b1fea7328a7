/** Scripts filter on these names, so they never change. */
export const RULES = [
  "unreadable",
  "invalid-json",
  "frontmatter",
  "invalid-value",
  "missing-field",
  "leaked-key",
  "version-2-key",
  "name-format",
  "name-mismatch",
  "subagent-mode",
  "ignored-path",
  "dangling-agent",
  "dangling-skill",
  "dangling-context",
  "dangling-file",
  "unexpanded-placeholder",
  "registry",
  "duplicate-name",
  "shadows-global",
] as const;

export type Rule = (typeof RULES)[number];

export interface Place {
  /** Absolute. */
  readonly file: string;
  readonly line: number;
}

export interface Finding extends Place {
  readonly severity: "error" | "warning";
  readonly rule: Rule;
  readonly message: string;
  readonly fix: string;
}

export function error(rule: Rule, { file, line }: Place, message: string, fix: string): Finding {
  return { file, line, severity: "error", rule, message, fix };
}

export function warning(rule: Rule, place: Place, message: string, fix: string): Finding {
  return { ...error(rule, place, message, fix), severity: "warning" };
}

export function startOf(file: string): Place {
  return { file, line: 1 };
}
