// Which strings in a config are addresses that OpenCode connects to.
import type { JsonObject } from "../../../opencode/config-text.ts";
import { textsIn, valueAt } from "../../shared/json.ts";
import { mcpServers } from "./layers.ts";

/**
 * Prompts and permission rules may mention a URL too. They open no port, and keep their text.
 * An MCP server that is switched off opens none either.
 */
export function connectionTexts(config: JsonObject): { path: readonly string[]; text: string }[] {
  const sections = ["provider", "providers", "instructions", "skills", "plugin", "plugins", "enterprise"].map((key) => [
    key,
  ]);
  return [...sections, ...mcpServers(config).map(({ path }) => path)]
    .flatMap((path) => [...textsIn(valueAt(config, ...path) ?? null, path)])
    .filter(({ path }) => !["name", "description", "redirectUri"].includes(path.at(-1) ?? ""));
}
