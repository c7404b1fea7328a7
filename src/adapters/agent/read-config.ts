// Reads an agent's configuration on the host.

import { basename } from "node:path";
import { parseEnv } from "node:util";
import { type ParseError, parse } from "jsonc-parser";
import type { Json, JsonObject } from "../../opencode/config-splice.ts";
import { messageOf, PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { readText } from "../../support/files.ts";
import type { Environment } from "../../support/process.ts";
import type { Launch } from "../../tools/tool.ts";
import { CONTAINER_OWNED } from "../shared/container.ts";
import { isObject, objectAt, textsIn } from "../shared/json.ts";
import type { Agent, AgentConfig } from "./agent.ts";
import { readLaunch } from "./flags.ts";
import type { AgentSettings } from "./settings.ts";

/** What holds for all sessions of one sandbox. */
export interface AgentContext {
  readonly agent: Agent;
  readonly settings: AgentSettings;
  readonly events: Events;
}

/** As `$NAME`, `${NAME}` or `${NAME:-default}`. */
const REFERENCE = /\$\{?([A-Za-z_]\w*)/g;

export function environmentOf({ settings }: AgentContext): Environment {
  return { ...settings.environment, ...process.env };
}

export async function readAgentConfig(
  context: AgentContext,
  launch: Launch,
  projectRoot?: string,
): Promise<AgentConfig> {
  const { agent, settings, events } = context;
  const env = environmentOf(context);
  const read = async (path: string): Promise<JsonObject> => {
    try {
      return settings.copy_host_configuration ? await readDocument(path) : {};
    } catch (error) {
      const message = `${agent.displayName} cannot start with a broken config: ${messageOf(error)}`;
      // Without an agent to start, the user may only be fetching their work.
      if (launch.mode !== "none") throw new PatchlabError(message, { hints: ["Correct the file and try again"] });
      events.warn(message);
      return {};
    }
  };
  const { flags } = readLaunch(agent, launch);
  const config = await agent.readConfig({ env, folder: agent.hostFolder(env), projectRoot, flags, read });
  const referenced = referencedVariables(config.mcpServers);
  const ofServers = variablesWhere(env, (name) => referenced.includes(name));
  return { ...config, variables: { ...settings.environment, ...ofServers, ...config.variables } };
}

/** Those that are set, and that the container does not have its own of. */
export function variablesWhere(env: Environment, isWanted: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value && isWanted(name) && !CONTAINER_OWNED.test(name) ? [[name, value]] : [],
    ),
  );
}

/** Those that a file of the user's sets. */
export function variablesIn(values: JsonObject): Record<string, string> {
  const entries = Object.entries(values).map(([name, value]) => [name, String(value)]);
  return variablesWhere(Object.fromEntries(entries), () => true);
}

/** The variables that a configuration asks for: in its texts, or by name in a setting such as `env_key`. */
export function referencedVariables(values: Json): string[] {
  return [...textsIn(values)].flatMap(({ path, text }) => referencesIn(path, text));
}

export function referencesIn(path: readonly string[], text: string): string[] {
  const namesVariable = path.some((key) => /(^|_)env_(key|vars?|http_headers)$/.test(key));
  return namesVariable ? [text] : [...text.matchAll(REFERENCE)].map(([, name = ""]) => name);
}

async function readDocument(path: string): Promise<JsonObject> {
  const text = (await readText(path)) ?? "";
  if (path.endsWith(".toml")) return parseToml(path, text);
  return basename(path) === ".env" ? objectAt(parseEnv(text) as JsonObject) : parseJsonc(path, text);
}

/** The errors quote nothing, as a line may hold a key. */
function parseToml(path: string, text: string): JsonObject {
  try {
    return JSON.parse(JSON.stringify(Bun.TOML.parse(text)));
  } catch {
    throw new PatchlabError(`${path} is not valid TOML`);
  }
}

function parseJsonc(path: string, text: string): JsonObject {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [first] = errors;
  if (first) throw new PatchlabError(`${path}:${text.slice(0, first.offset).split("\n").length} is not valid JSON`);
  if (!isObject(value)) throw new PatchlabError(`${path} does not hold a JSON object`);
  return value;
}
