import * as v from "valibot";
import { VariableName } from "../../support/schemas.ts";
import { mapping } from "../../support/yaml.ts";

/** `tool_configuration.claude`, `.codex` and `.gemini` in `configuration.yaml`. */
export const AgentSettings = mapping({
  version: v.optional(v.pipe(v.string(), v.regex(/^\d+\.\d+\.\d+[\w.+-]*$/, "expected a version, such as 1.2.3"))),
  copy_host_configuration: v.optional(v.boolean(), true),
  copy_secret_files: v.optional(v.boolean(), false),
  environment: v.optional(v.record(VariableName, v.string()), {}),
});

export type AgentSettings = v.InferOutput<typeof AgentSettings>;
