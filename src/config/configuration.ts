// `configuration.yaml` or `.yml`: the user's, and a repository's.

import { join } from "node:path";
import * as v from "valibot";
import type { EngineChoice, Engines } from "../engine/engine.ts";
import { LIMIT_VALUES, type Limits } from "../engine/limits.ts";
import { stateFolder } from "../support/paths.ts";
import type { Parsed } from "../support/schemas.ts";
import { mapping, parseYaml, readYaml, readYamlText, yamlPath } from "../support/yaml.ts";
import type { ToolRegistry, ToolSettings } from "../tools/registry.ts";
import { NETWORK_SETTINGS } from "./network-settings.ts";
import { PRICE_SETTINGS } from "./prices.ts";
import { SettableVariable } from "./project-settings.ts";

const ResourceLimits = v.pipe(
  mapping({
    memory: v.optional(LIMIT_VALUES.memory),
    cpus: v.optional(LIMIT_VALUES.cpus),
    pids: v.optional(LIMIT_VALUES.pids),
    blkio_weight: v.optional(LIMIT_VALUES.blkioWeight),
  }),
  v.transform(({ blkio_weight: blkioWeight, ...rest }): Partial<Limits> => ({ ...rest, blkioWeight })),
);

const SHARED_KEYS = {
  ...NETWORK_SETTINGS,
  default_tool: v.optional(v.string()),
  resource_limits: v.optional(ResourceLimits, {}),
};

/** `readEngineChoice` checks their values, as it knows the kinds of engine. */
const ENGINE_KEYS = ["engine", "runtime", "engine_configuration"] as const;

const USER_KEYS = {
  ...SHARED_KEYS,
  ...v.entriesFromList(ENGINE_KEYS, v.optional(v.unknown())),
  setup_secrets: v.optional(v.array(v.string()), []),
  setup_env: v.optional(v.array(SettableVariable), []),
  prices: PRICE_SETTINGS,
};

const REPOSITORY_KEYS = {
  ...SHARED_KEYS,
  ...v.entriesFromList(
    ENGINE_KEYS,
    v.optional(v.never("a repository cannot choose the engine; put this in ~/.patchlab/configuration.yaml")),
  ),
  setup: v.optional(v.string()),
  not_secret: v.optional(v.array(v.string()), []),
  setup_inputs: v.optional(v.array(v.string()), []),
  services: v.optional(v.array(v.string()), []),
  compose_files: v.optional(v.array(v.string()), []),
};

export interface Configuration extends Parsed<v.ObjectSchema<typeof USER_KEYS, undefined>> {
  readonly tool_configuration: ToolSettings;
}

export interface RepositoryConfiguration extends Parsed<v.ObjectSchema<typeof REPOSITORY_KEYS, undefined>> {
  readonly path: string;
  readonly text: string;
}

export function configurationPath(): string {
  return yamlPath(join(stateFolder(), "configuration"));
}

export function configurationSchema(tools: ToolRegistry): v.GenericSchema<unknown, Configuration> {
  return mapping({ ...USER_KEYS, tool_configuration: blocksSchema(tools.builtIns) });
}

export function readConfiguration(tools: ToolRegistry): Promise<Configuration> {
  return readYaml(configurationSchema(tools), configurationPath());
}

/** Looks at no other key, so that a mistake elsewhere in the file does not stop `gc`. */
export async function readEngineChoice({ kinds }: Engines): Promise<EngineChoice> {
  const names = kinds.map(({ name }) => name);
  const schema = v.object({
    engine: v.optional(v.picklist(names, `expected one of ${names.join(", ")}`)),
    runtime: v.optional(v.pipe(v.string(), v.regex(/^[\w/][\w./-]*$/, "expected a runtime's name, such as runsc"))),
    engine_configuration: blocksSchema(kinds),
  });
  const { engine, runtime, engine_configuration: blocks } = await readYaml(schema, configurationPath());
  return { name: engine, runtime, blocks };
}

export async function readRepositoryConfiguration(root: string, tools: ToolRegistry): Promise<RepositoryConfiguration> {
  const path = yamlPath(join(root, ".patchlab/configuration"));
  // A home folder can be a repository too.
  const text = path === configurationPath() ? "" : await readYamlText(path);
  // A repository's `tool_configuration` is checked, and then ignored.
  const schema = mapping({ ...REPOSITORY_KEYS, tool_configuration: blocksSchema(tools.builtIns) });
  const { tool_configuration: _, ...values } = parseYaml(schema, text, path);
  return { ...values, path, text };
}

/** A block for each tool or kind of engine that has settings. */
function blocksSchema(
  owners: readonly { readonly name: string; readonly settings?: v.GenericSchema }[],
): v.OptionalSchema<v.GenericSchema<unknown, Readonly<Record<string, unknown>>>, object> {
  const blocks = owners.flatMap(({ name, settings }) => (settings ? [[name, v.optional(settings, {})] as const] : []));
  return v.optional(mapping(Object.fromEntries(blocks)), {});
}
