import { join } from "node:path";
import * as v from "valibot";
import { OpenCodeSettings } from "../adapters/opencode/settings.ts";
import { LIMIT_VALUES, type Limits } from "../engine/limits.ts";
import { NETWORK_SETTINGS } from "../sandbox/network/schema.ts";
import { stateFolder } from "../support/paths.ts";
import { mapping, parseYaml, readYaml, readYamlText } from "../support/yaml.ts";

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
  // In a repository's file this block is checked, and then ignored.
  tool_configuration: v.optional(mapping({ opencode: v.optional(OpenCodeSettings, {}) }), {}),
};

export const Configuration = mapping(SHARED_KEYS);

const RepositoryConfiguration = mapping({
  ...SHARED_KEYS,
  setup: v.optional(v.string()),
  setup_inputs: v.optional(v.array(v.string()), []),
});

export type Configuration = v.InferOutput<typeof Configuration>;
export type RepositoryConfiguration = v.InferOutput<typeof RepositoryConfiguration> & { path: string; text: string };

export function configurationPath(): string {
  return join(stateFolder(), "configuration.yaml");
}

export function readConfiguration(): Promise<Configuration> {
  return readYaml(Configuration, configurationPath());
}

export async function readRepositoryConfiguration(root: string): Promise<RepositoryConfiguration> {
  const path = join(root, ".patchlab/configuration.yaml");
  // A home folder can be a repository too.
  const text = path === configurationPath() ? "" : await readYamlText(path);
  return { ...parseYaml(RepositoryConfiguration, text, path), path, text };
}
