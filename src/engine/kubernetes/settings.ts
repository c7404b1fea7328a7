import * as v from "valibot";
import type { Parsed } from "../../support/schemas.ts";
import { mapping } from "../../support/yaml.ts";
import { EngineAddress } from "../engine.ts";

const Name = v.pipe(v.string(), v.nonEmpty("expected a name"));

const Toleration = mapping({
  key: v.optional(v.string()),
  operator: v.optional(v.picklist(["Equal", "Exists"])),
  value: v.optional(v.string()),
  effect: v.optional(v.picklist(["NoSchedule", "PreferNoSchedule", "NoExecute"])),
  tolerationSeconds: v.optional(v.pipe(v.number(), v.integer())),
});

const Registry = v.pipe(
  v.string(),
  v.regex(/^[\w.-]+(:\d+)?(\/[a-z0-9._-]+)*$/, "expected a registry and a path, such as registry.example.com/team"),
);

const POD_SETTINGS = {
  runtime_class: v.optional(Name),
  node_selector: v.optional(v.record(v.string(), v.string("expected text; put a number or true in quotes"))),
  tolerations: v.optional(v.array(Toleration)),
  image_pull_secrets: v.optional(v.array(Name)),
};

/** `engine_configuration.kubernetes` in the user's configuration. */
export const Settings = mapping({
  context: v.optional(Name),
  namespace: v.optional(Name),
  registry: v.optional(Registry),
  ...POD_SETTINGS,
});
export type Settings = Parsed<typeof Settings>;

/** A sandbox keeps it, so that a rebuilt pod is placed as the first one was. */
export const ClusterAddress = v.object({
  kind: v.literal("kubernetes"),
  /** Empty inside a pod, where kubectl has none. */
  context: v.string(),
  namespace: v.string(),
  /** Where images are pushed, and the engine that builds them. */
  registry: v.optional(v.object({ name: v.string(), builder: EngineAddress })),
  ...POD_SETTINGS,
});
export type ClusterAddress = v.InferOutput<typeof ClusterAddress>;

export const SETTINGS_PLACE = "engine_configuration.kubernetes in ~/.patchlab/configuration.yaml";
