import type { Environment } from "../../../support/process.ts";
import { CONTAINER_OWNED } from "../../shared/container.ts";
import { textsAt } from "../../shared/json.ts";
import { type Logins, loginsTo, NO_LOGINS } from "../credentials/logins.ts";
import { factsOf, KNOWN_PROVIDERS } from "../providers/facts.ts";
import type { HostDocument } from "./host-config.ts";
import { section } from "./layers.ts";

/** OpenCode's variables that name a host path or a host process. Those that can come along are staged instead. */
const HOST_BOUND =
  /^OPENCODE_(CONFIG(_DIR|_CONTENT)?|TUI_CONFIG|DB|PID|SESSION_ID|TERMINAL|(PTY|TEST|SSH|WORKTREE)_.*|.*_(PATH|FILE|DB|PORT))$/;

/** The variables that a config's text asks for, outside whole-line comments. */
export function placeholderVariables(text: string): string[] {
  return [...text.matchAll(/^\s*\/\/.*|\{env:(\w+)\}/gm)].flatMap(([, name]) => name ?? []);
}

/** The host's variables that the sandbox gets. `ownProviders` are those that the user named. */
export function forwardedVariables(
  env: Environment,
  documents: readonly HostDocument[],
  ownProviders: readonly string[],
  logins: Logins = NO_LOGINS,
): Record<string, string> {
  const asked = new Set([
    ...documents.flatMap(({ text }) => placeholderVariables(text)),
    ...documents.flatMap(({ config }) =>
      Object.values(section(config, "provider")).flatMap((one) => textsAt(one, "env")),
    ),
    ...KNOWN_PROVIDERS.flatMap((provider) => variablesFor(provider, ownProviders, logins)),
  ]);
  const isForwarded = (name: string): boolean =>
    name.startsWith("OPENCODE_") ? !HOST_BOUND.test(name) : asked.has(name) && !CONTAINER_OWNED.test(name);
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && isForwarded(name) ? [[name, value]] : [])),
  );
}

/** Secrets that open more than models go only to a provider that is in use and has no other. */
function variablesFor(provider: string, ownProviders: readonly string[], logins: Logins): string[] {
  const { isGeneral, keys, otherSecrets, settings, urlVariable } = factsOf(provider);
  const all = [...keys, ...otherSecrets, ...settings, ...(urlVariable ? [urlVariable] : [])];
  if (!isGeneral) return all;
  const own = loginsTo(provider, logins);
  if (own.length === 0 && !ownProviders.includes(provider)) return [];
  // An external login only says to use the machine's own credentials.
  return own.some(({ type }) => type !== "external") ? [...settings] : all;
}
