import type { Environment } from "../../support/process.ts";
import type { HostDocument } from "./host-config.ts";
import { section, textsAt } from "./layers.ts";
import { GENERAL_VARIABLES, MODEL_VARIABLES } from "./provider-variables.ts";

/** OpenCode's variables that name a host path or a host process. Those that can come along are staged instead. */
const HOST_BOUND =
  /^OPENCODE_(CONFIG(_DIR|_CONTENT)?|TUI_CONFIG|DB|PID|SESSION_ID|TERMINAL|(PTY|TEST|SSH|WORKTREE)_.*|.*_(PATH|FILE|DB|PORT))$/;

/** The container has its own. */
const CONTAINER_OWNED = /^(HOME|USER|PATH|PWD|SHELL|TMPDIR|XDG_.*)$/;

/** The variables that a config's text asks for, outside whole-line comments. */
export function placeholderVariables(text: string): string[] {
  return [...text.matchAll(/^\s*\/\/.*|\{env:(\w+)\}/gm)].flatMap(([, name]) => name ?? []);
}

/** The host's variables that the sandbox gets. `providers` are those that the user named and has no login for. */
export function forwardedVariables(
  env: Environment,
  documents: readonly HostDocument[],
  providers: readonly string[],
): Record<string, string> {
  const asked = new Set([
    ...documents.flatMap(({ text }) => placeholderVariables(text)),
    ...documents.flatMap(({ config }) =>
      Object.values(section(config, "provider")).flatMap((one) => textsAt(one, "env")),
    ),
    ...Object.entries(GENERAL_VARIABLES).flatMap(([provider, names]) => (providers.includes(provider) ? names : [])),
  ]);
  const isForwarded = (name: string): boolean =>
    name.startsWith("OPENCODE_")
      ? !HOST_BOUND.test(name)
      : MODEL_VARIABLES.has(name) || (asked.has(name) && !CONTAINER_OWNED.test(name));
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && isForwarded(name) ? [[name, value]] : [])),
  );
}
