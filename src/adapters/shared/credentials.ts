// Finds the credentials in a tool's configuration.

import type { Json } from "../../opencode/config-splice.ts";
import { isSecretName, secretsInLine, secretsOf } from "../../support/secrets.ts";
import { textsIn } from "./json.ts";

export interface Credential {
  /** The keys that lead to it. */
  readonly path: readonly string[];
  readonly value: string;
}

/** A value is marked by its key, by the flag before it in a command, or by its place in a URL. */
export function locateCredentials(source: Json): Credential[] {
  const texts = [...textsIn(source)].filter(({ path }) => !path.includes("permission") && path[0] !== "keybinds");
  return texts.flatMap(({ path, text }, index) => {
    const key = path.at(-1) ?? "";
    const flag = /^--[\w-]+$/.exec(texts[index - 1]?.text ?? "")?.[0] ?? "";
    const isInCommand = key === "command" || key === "args";
    const values = isInCommand && !isSecretName(flag) ? secretsInLine(text) : secretsOf(isInCommand ? flag : key, text);
    return values.map((value) => ({ path, value }));
  });
}
