import { join } from "node:path";
import * as v from "valibot";
import { OpenCodeSettings } from "../opencode/sandbox/settings.ts";
import { stateFolder } from "../support/paths.ts";
import { mapping, readYaml } from "../support/yaml.ts";
import { NETWORK_SETTINGS } from "./network-settings.ts";

export const Configuration = mapping({
  ...NETWORK_SETTINGS,
  default_tool: v.optional(v.picklist(["opencode"], "the only tool is opencode"), "opencode"),
  tool_configuration: v.optional(mapping({ opencode: v.optional(OpenCodeSettings, {}) }), {}),
});

export type Configuration = v.InferOutput<typeof Configuration>;

export function readConfiguration(): Promise<Configuration> {
  return readYaml(Configuration, join(stateFolder(), "configuration.yaml"));
}
