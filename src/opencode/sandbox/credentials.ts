import type { Json } from "../config-text.ts";
import { textsIn } from "./layers.ts";

const SECRET_NAME = /(key|token|secret|password|authorization|_pat)$|^(access|refresh)$/i;

/** The values, anywhere in `sources`, whose key says that they are secret. */
export function credentialsIn(...sources: readonly Json[]): string[] {
  return sources
    .flatMap((source) => [...textsIn(source)])
    .filter(({ path }) => SECRET_NAME.test(path.at(-1) ?? "") && !path.includes("permission") && path[0] !== "keybinds")
    .map(({ text }) => text.replace(/^(Bearer|Basic|token) /i, ""))
    .filter((text) => !/^https?:\/\//.test(text));
}
