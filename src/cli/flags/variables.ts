import * as v from "valibot";
import { SettableVariable } from "../../config/project-settings.ts";
import { UsageError } from "../../support/errors.ts";

/** `NAME` alone stands for the host's value, and is null here. */
export function readVariables(words: readonly string[]): Record<string, string | null> {
  return Object.fromEntries(
    words.map((word) => {
      const [, name = "", value = null] = /^([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      return [readVariableName("--env", name), value];
    }),
  );
}

export function readVariableName(flag: string, name: string): string {
  const result = v.safeParse(SettableVariable, name);
  // Not the word itself, since a value that is given by mistake may be a secret.
  if (!result.success) throw new UsageError(`${flag} ${name.replace(/=.*/s, "=…")}: ${result.issues[0].message}`);
  return name;
}
