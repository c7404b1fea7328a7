// OpenCode's configuration is a stack of files. Later layers win.

import { posix } from "node:path";
import * as v from "valibot";
import type { Json, JsonObject } from "../../../opencode/config-text.ts";
import { parseConfig } from "../../../opencode/config-text.ts";
import { ModelObject } from "../../../opencode/model-object.ts";
import { messageOf } from "../../../support/errors.ts";
import { isObject, nest, objectAt } from "../../shared/json.ts";
import { readField } from "./frontmatter.ts";

export interface Layer {
  /** Named in messages. */
  readonly source: string;
  /** As written. */
  readonly config: JsonObject;
  /** With the user's `{env:}` and `{file:}` filled in, and every model as text. */
  readonly values: JsonObject;
  /** The user's own, as opposed to the repository's. */
  readonly isTrusted: boolean;
}

/** Hears where and why a config file does not parse. Unless it throws, that file is passed over. */
export type OnBroken = (problem: string) => void;

export const CONFIG_NAMES = ["opencode.json", "opencode.jsonc"];
export const MODEL_KEY = /^(small_)?model$/;
export const AGENT_FILE = /(?:^|\/)agents?\/(.+)\.md$/;

export function parseLayer(source: string, text: string, onBroken?: OnBroken): JsonObject | undefined {
  try {
    return parseConfig({ path: source, text });
  } catch (error) {
    if (!onBroken) throw error;
    onBroken(messageOf(error).startsWith(source) ? messageOf(error) : `${source}: ${messageOf(error)}`);
    return undefined;
  }
}

/** Writes each model that is an object as `provider/model#variant`. */
export function spellModels(config: JsonObject): JsonObject {
  const spell = (key: string, value: Json): Json => {
    if (!isObject(value)) return value;
    return MODEL_KEY.test(key) && v.is(ModelObject, value) ? v.parse(ModelObject, value) : spellModels(value);
  };
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [key, spell(key, value)]));
}

/** The entries of a section under both versions' spellings, such as `agent` and `agents`. */
export function section(config: JsonObject, name: "agent" | "provider"): JsonObject {
  return { ...objectAt(config, name), ...objectAt(config, `${name}s`) };
}

/** The enabled MCP servers, by the keys that lead to each. */
export function mcpServers(config: JsonObject): { path: string[]; server: JsonObject }[] {
  const paths = [
    ...Object.keys(objectAt(config, "mcp")).map((name) => ["mcp", name]),
    ...Object.keys(objectAt(config, "mcp", "servers")).map((name) => ["mcp", "servers", name]),
  ];
  return paths
    .map((path) => ({ path, server: objectAt(config, ...path) }))
    .filter(({ server }) => server.enabled !== false && server.disabled !== true)
    .filter(({ server }) => typeof server.url === "string" || Array.isArray(server.command));
}

/** The model and variant that a Markdown agent sets, as a layer. `path` is from its config folder. */
export function agentLayer(source: string, path: string, text: string, isTrusted: boolean): Layer {
  const fields = ["model", "variant"].map((name) => [name, readField(text, name)]).filter(([, value]) => value);
  const config = nest(["agent", AGENT_FILE.exec(path)?.[1] ?? ""], Object.fromEntries(fields));
  return { source, config, values: spellModels(config), isTrusted };
}

export function projectLayers(
  files: ReadonlyMap<string, string>,
  folders: readonly string[],
  onBroken: OnBroken,
): Layer[] {
  const configsIn = (folder: string): Layer[] =>
    CONFIG_NAMES.map((name) => posix.join(folder, name))
      .filter((source) => files.has(source))
      .map((source) => {
        const config = parseLayer(source, files.get(source) ?? "", onBroken) ?? {};
        return { source, config, values: spellModels(config), isTrusted: false };
      });
  const agentsIn = (folder: string): Layer[] =>
    [...files]
      .filter(([path]) => path.startsWith(`${folder}/agent`) && AGENT_FILE.test(path))
      .map(([path, text]) => agentLayer(path, path.slice(folder.length), text, false));
  const dotFolders = folders.map((folder) => posix.join(folder, ".opencode"));
  return [
    ...folders.flatMap(configsIn),
    ...dotFolders.flatMap((folder) => [...configsIn(folder), ...agentsIn(folder)]),
  ];
}
