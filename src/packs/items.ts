// Where OpenCode looks for agents, commands and skills inside a config folder.

export type Kind = "agent" | "command" | "skill";

export interface ItemId {
  readonly kind: Kind;
  readonly name: string;
}

/** What OpenCode loads from a path that is relative to a config folder, if anything. */
export function itemAt(path: string): ItemId | undefined {
  const [, kind, name] =
    /^(agent|command)s?\/(.+)\.md$/s.exec(path) ?? /^(skill)s?\/(?:.+\/)?([^/]+)\/SKILL\.md$/s.exec(path) ?? [];
  return name === undefined ? undefined : { kind: kind as Kind, name };
}

/** OpenCode reads both `agent/` and `agents/`, and likewise for commands and skills. */
export function otherSpelling(path: string): string {
  return path.replace(/^(agent|command|skill)(s?)\//, (_, kind: string, s: string) => `${kind}${s ? "" : "s"}/`);
}

/** The context file `context/python/standards.md` is `python-standards` in the registry. */
export function contextId(path: string): string | undefined {
  return /^context\/(.+)\.md$/s.exec(path)?.[1]?.replaceAll("/", "-");
}
