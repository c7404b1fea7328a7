import * as v from "valibot";
import { VariableName } from "../../support/schemas.ts";
import { mapping } from "../../support/yaml.ts";

/** `tool_configuration.opencode` in `configuration.yaml`. */
export const OpenCodeSettings = mapping({
  copy_host_configuration: v.optional(v.boolean(), true),
  copy_host_auth: v.optional(v.boolean(), true),
  copy_secret_files: v.optional(v.boolean(), false),
  proxy_local_models: v.optional(v.boolean(), true),
  hosted_side_models: v.optional(v.boolean(), false),
  handoff: v.optional(v.boolean(), true),
  environment: v.optional(v.record(VariableName, v.string()), {}),
});

export type OpenCodeSettings = v.InferOutput<typeof OpenCodeSettings>;
