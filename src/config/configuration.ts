// `configuration.yaml`: the user's, and a repository's.

import { join } from "node:path";
import * as v from "valibot";
import { LIMIT_VALUES, type Limits } from "../engine/limits.ts";
import { stateFolder } from "../support/paths.ts";
import type { Parsed } from "../support/schemas.ts";
import { mapping, parseYaml, readYaml, readYamlText } from "../support/yaml.ts";
import type { ToolRegistry, ToolSettings } from "../tools/registry.ts";
import { NETWORK_SETTINGS } from "./network-settings.ts";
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

const USER_KEYS = {
  ...SHARED_KEYS,
  setup_secrets: v.optional(v.array(v.string()), []),
  setup_env: v.optional(v.array(SettableVariable), []),
};

const REPOSITORY_KEYS = {
  ...SHARED_KEYS,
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
  return join(stateFolder(), "configuration.yaml");
}

export function configurationSchema(tools: ToolRegistry): v.GenericSchema<unknown, Configuration> {
  return mapping({ ...USER_KEYS, tool_configuration: toolSettingsSchema(tools) });
}

export function readConfiguration(tools: ToolRegistry): Promise<Configuration> {
  return readYaml(configurationSchema(tools), configurationPath());
}

export async function readRepositoryConfiguration(root: string, tools: ToolRegistry): Promise<RepositoryConfiguration> {
  const path = join(root, ".patchlab/configuration.yaml");
  // A home folder can be a repository too.
  const text = path === configurationPath() ? "" : await readYamlText(path);
  // A repository's `tool_configuration` is checked, and then ignored.
  const schema = mapping({ ...REPOSITORY_KEYS, tool_configuration: toolSettingsSchema(tools) });
  const { tool_configuration: _, ...values } = parseYaml(schema, text, path);
  return { ...values, path, text };
}

function toolSettingsSchema({
  builtIns,
}: ToolRegistry): v.OptionalSchema<v.GenericSchema<unknown, ToolSettings>, object> {
  const blocks = builtIns.flatMap(({ name, settings }) =>
    settings ? [[name, v.optional(settings, {})] as const] : [],
  );
  return v.optional(mapping(Object.fromEntries(blocks)), {});
}
