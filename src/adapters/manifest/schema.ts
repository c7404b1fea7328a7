// The YAML that describes a tool.

import * as v from "valibot";
import { IMAGE_REFERENCE } from "../../engine/images.ts";
import { VariableName } from "../../support/schemas.ts";
import { mapping, parseYaml } from "../../support/yaml.ts";
import type { ManifestFile } from "../../tools/registry.ts";
import { CONTAINER_USER } from "../shared/container.ts";

export const PROMPT_PLACEHOLDER = "{{prompt}}";

const Text = v.pipe(v.string(), v.regex(/\S/, "must not be blank"));
const Component = v.pipe(v.string(), v.regex(/^(?!\.\.?$)[^/\\\0]+$/, "expected one name, without a slash"));
const Argv = v.pipe(v.array(v.string()), v.nonEmpty("needs at least a program"));
const ContainerPath = v.pipe(v.string(), v.regex(/^(\/|(~|\$HOME)(\/|$)).*$/, "must start with /, ~ or $HOME"));
const HostPath = v.pipe(Text, v.regex(/^(?!~[^/])/, "~user is not supported"));
const OneLine = v.pipe(v.string(), v.regex(/^[^\r\n]*$/, "must be one line"));

const Authentication = v.variant(
  "method",
  [
    mapping({ method: v.literal("none") }),
    mapping({ method: v.literal("environment_variables"), variable_names: v.array(VariableName) }),
    mapping({ method: v.literal("file_copy"), copies: v.array(mapping({ host: HostPath, container: ContainerPath })) }),
  ],
  "expected none, environment_variables or file_copy",
);

const Provider = mapping({
  name: v.picklist(["anthropic", "openai", "google", "openrouter"], "expected anthropic, openai, google or openrouter"),
  key_variable: v.optional(VariableName),
  base_url_variable: v.optional(VariableName),
});

const Artifact = mapping({
  name: Text,
  container_path: ContainerPath,
  type: v.picklist(["file", "directory"]),
  archive_subpath: Component,
  required_for_resume: v.optional(v.boolean(), false),
});

const isUnique = (values: readonly string[]): boolean => new Set(values).size === values.length;

const takesPromptOnce = (argv: readonly string[] | undefined, isOnStdin = false): boolean =>
  !argv || argv.some((word) => word.includes(PROMPT_PLACEHOLDER)) !== isOnStdin;
const PROMPT_RULE = `one word must contain ${PROMPT_PLACEHOLDER}, or none with prompt_on_stdin: true`;

export const Manifest = v.pipe(
  mapping({
    name: v.pipe(v.string(), v.regex(/^[a-z0-9-]+$/, "use lower-case letters, digits and hyphens")),
    display_name: Text,
    base_image: v.optional(v.pipe(v.string(), v.regex(IMAGE_REFERENCE, "not an image name"))),
    image_user: v.optional(v.pipe(v.string(), v.regex(/^\w[\w.-]*$/, "not a user name")), CONTAINER_USER),
    image_home: v.optional(v.pipe(v.string(), v.regex(/^\/[^:\r\n]+$/, "must be an absolute path"))),
    configuration_directory_name: v.optional(Component),
    base_family: v.optional(v.picklist(["debian", "alpine", "prebuilt"]), "debian"),
    package_manager: v.optional(v.picklist(["apt", "apk"])),
    dockerfile: v.optional(
      mapping({
        install: v.optional(v.array(v.string()), []),
        environment: v.optional(
          v.record(v.pipe(v.string(), v.regex(/^[\w.-]+$/, "not a variable's name")), OneLine),
          {},
        ),
      }),
      {},
    ),
    authentication: v.optional(Authentication, { method: "none" }),
    launch_command: Argv,
    prompt_launch_command: v.optional(Argv),
    prompt_resume_launch_command: v.optional(Argv),
    prompt_on_stdin: v.optional(v.boolean()),
    model_flag: v.optional(v.pipe(v.string(), v.regex(/^-[^\s=]+$/, "expected one flag, such as --model"))),
    provider: v.optional(Provider),
    takes_prose: v.optional(v.boolean()),
    validation: v.optional(mapping({ command: Argv })),
    extractable_artifacts: v.optional(
      v.pipe(
        v.array(Artifact),
        v.check((list) => isUnique(list.map(({ name }) => name)), "two artifacts have the same name"),
        v.check(
          (list) => isUnique(list.map((one) => one.archive_subpath.toLowerCase())),
          "two artifacts have the same archive_subpath",
        ),
      ),
      [],
    ),
    overrides_builtin: v.optional(v.boolean(), false),
  }),
  v.forward(
    v.check(
      (tool) => !tool.prompt_resume_launch_command || Boolean(tool.prompt_launch_command),
      "needs prompt_launch_command too",
    ),
    ["prompt_resume_launch_command"],
  ),
  v.forward(
    v.check((tool) => takesPromptOnce(tool.prompt_launch_command, tool.prompt_on_stdin), PROMPT_RULE),
    ["prompt_launch_command"],
  ),
  v.forward(
    v.check((tool) => takesPromptOnce(tool.prompt_resume_launch_command, tool.prompt_on_stdin), PROMPT_RULE),
    ["prompt_resume_launch_command"],
  ),
  v.forward(
    v.check((tool) => tool.base_family !== "prebuilt" || tool.base_image !== undefined, "prebuilt needs base_image"),
    ["base_family"],
  ),
);

export type Manifest = v.InferOutput<typeof Manifest>;

export function parseManifest({ text, path }: ManifestFile): Manifest {
  return parseYaml(Manifest, text, path);
}

export function homeOf({ image_home: home, image_user: user }: Manifest): string {
  return home?.replace(/\/+$/, "") ?? (user === "root" ? "/root" : `/home/${user}`);
}

export function containerPathOf(manifest: Manifest, path: string): string {
  return path.replace(/^(~|\$HOME)/, () => homeOf(manifest)).replace(/(.)\/+$/, "$1");
}
