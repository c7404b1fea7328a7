import type { Json } from "../config-text.ts";
import { textsIn } from "./layers.ts";

export interface Credential {
  /** The keys that lead to it. */
  readonly path: readonly string[];
  readonly value: string;
}

const SECRET_NAME = /(key|token|secret|password|authorization|cookie|[-_](pat|auth|pass))$|^(access|refresh)$/i;
const URL_PASSWORD = /\w:\/\/[^\s/@:]*:([^\s/@]+)@/g;
const ASSIGNMENT = /(?:^|[?&;\s])([\w-]+)(?:=|: )((?:Bearer )?[^&;\s]+)/g;

/** The values, anywhere in `sources`, that are marked as secret. */
export function credentialsIn(...sources: readonly Json[]): string[] {
  return sources.flatMap(locateCredentials).map(({ value }) => value);
}

/** A value is marked by its key, by the flag before it in a command, or by its place in a URL. */
export function locateCredentials(source: Json): Credential[] {
  const texts = [...textsIn(source)].filter(({ path }) => !path.includes("permission") && path[0] !== "keybinds");
  return texts.flatMap(({ path, text }, index) => {
    const key = path.at(-1) ?? "";
    const flag = key === "command" ? (/^--[\w-]+$/.exec(texts[index - 1]?.text ?? "")?.[0] ?? "") : "";
    const isUrl = /^\w+:\/\//.test(text);
    const isWhole = (SECRET_NAME.test(key) || SECRET_NAME.test(flag)) && !isUrl;
    const parts = isUrl || key === "command" ? embeddedIn(text) : [];
    return (isWhole ? [text] : parts)
      .map((value) => ({ path, value: value.replace(/^(Bearer|Basic|token) /i, "").trim() }))
      .filter(({ value }) => value !== "");
  });
}

function embeddedIn(text: string): string[] {
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  const named = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", value = ""]) =>
    SECRET_NAME.test(name) ? [value] : [],
  );
  return [...passwords, ...named];
}
