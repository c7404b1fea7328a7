// The parts of `devcontainer.json` that a sandbox uses.

import * as v from "valibot";

const Text = v.optional(v.string());
const OneCommand = v.union([v.string(), v.array(v.string())]);
const Command = v.nullish(v.union([OneCommand, v.record(v.string(), OneCommand)]), "");
const Variables = v.optional(v.record(v.string(), v.nullable(v.string())), {});

export const DevContainerFile = v.looseObject({
  image: Text,
  build: v.optional(
    v.object({ dockerfile: Text, context: Text, target: Text, args: Variables, options: v.optional(v.unknown()) }),
    {},
  ),
  /** The older place of `build.dockerfile` and `build.context`. */
  dockerFile: Text,
  context: Text,
  dockerComposeFile: v.optional(v.union([v.string(), v.array(v.string())]), []),
  service: Text,
  features: v.optional(v.record(v.string(), v.unknown()), {}),
  overrideFeatureInstallOrder: v.optional(v.array(v.string()), []),
  containerEnv: Variables,
  remoteEnv: Variables,
  onCreateCommand: Command,
  updateContentCommand: Command,
  postCreateCommand: Command,
});
export type DevContainerFile = v.InferOutput<typeof DevContainerFile>;

/** Compose writes variables as a table, or as a list of `NAME=VALUE`. */
const ComposeVariables = v.optional(
  v.union([
    v.pipe(
      v.array(v.string()),
      v.transform((lines) =>
        Object.fromEntries(lines.map((line) => /^([^=]*)=(.*)/s.exec(line)?.slice(1) ?? [line, null])),
      ),
    ),
    v.record(v.string(), v.nullable(v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String)))),
  ]),
  {},
);

const ComposeBuild = v.pipe(
  v.union([v.string(), v.looseObject({})]),
  v.transform((build) => (typeof build === "string" ? { context: build } : build)),
  v.object({
    context: v.optional(v.string(), "."),
    dockerfile: v.optional(v.string(), "Dockerfile"),
    target: Text,
    args: ComposeVariables,
  }),
);

export const ComposeFile = v.object({
  services: v.optional(
    v.record(v.string(), v.object({ image: Text, build: v.optional(ComposeBuild), environment: ComposeVariables })),
    {},
  ),
});
