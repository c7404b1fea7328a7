// The flags that say what a new sandbox holds.

import * as v from "valibot";
import type { SourceOption } from "../../config/project-settings.ts";
import { LIMIT_VALUES, type Limits } from "../../engine/limits.ts";
import type { CreateOptions } from "../../sandbox/spec/resolve.ts";
import { PLAIN_OPTIONS } from "../../sandbox/spec/resolve.ts";
import { UsageError } from "../../support/errors.ts";
import type { Arguments } from "../command.ts";
import { inGroup } from "../command.ts";
import { ENGINE_FLAG } from "./engine.ts";
import { readVariableName, readVariables } from "./variables.ts";

const FILES = "Files";
const ENVIRONMENT = "Tool and environment";

/** What decides the tool's image. */
export const IMAGE_FLAGS = {
  folder: { type: "positional", description: "A repository, or one folder of it; by default, the current folder" },
  ...inGroup(ENVIRONMENT, {
    tool: { type: "string", valueHint: "NAME", description: "The tool to run; see patchlab list-tools" },
    image: {
      type: "string",
      valueHint: "BASE",
      description: "The base image, instead of the one that suits the project",
    },
    "force-rebuild": { type: "boolean", description: "Build the tool's image again" },
    engine: ENGINE_FLAG,
  }),
  ...inGroup("Trust", {
    "allow-untrusted-manifests": {
      type: "boolean",
      description: "Trust the repository's tool manifests, host ports, host variables, services and sources",
    },
    "allow-untrusted-default-tool": { type: "boolean", description: "Trust the repository's default_tool" },
  }),
} as const;

/** What decides the container's files before the agent starts. */
export const WORKSPACE_FLAGS = {
  ...inGroup(FILES, {
    source: {
      type: "string",
      multiple: true,
      valueHint: "PATH",
      description: "Another folder or repository (repeatable)",
    },
    mount: {
      type: "string",
      multiple: true,
      valueHint: "NAME",
      description: "The sources' names in the workspace, in order (repeatable)",
    },
    workdir: {
      type: "string",
      valueHint: "DIR",
      description: "Copy the whole repository, and start the agent in this folder",
    },
    include: { type: "string", multiple: true, valueHint: "GLOB", description: "Copy only these files (repeatable)" },
    exclude: { type: "string", multiple: true, valueHint: "GLOB", description: "Leave these files out (repeatable)" },
    "include-secrets": { type: "boolean", description: "Also copy files such as .env and *.pem" },
    "include-secret": {
      type: "string",
      multiple: true,
      valueHint: "GLOB",
      description: "Also copy these tracked files, such as test keys (repeatable)",
    },
  }),
  ...IMAGE_FLAGS,
  ...inGroup(ENVIRONMENT, {
    setup: { type: "string", valueHint: "CMD", description: "Install dependencies with this shell command" },
    install: {
      type: "boolean",
      default: true,
      description: "Install dependencies first",
      negativeDescription: "Install no dependencies",
    },
    "setup-secret": {
      type: "string",
      multiple: true,
      valueHint: "FILE",
      description: "Give set-up alone a file of your home, such as ~/.npmrc (repeatable)",
    },
    "setup-env": {
      type: "string",
      multiple: true,
      valueHint: "NAME",
      description: "Give set-up alone one of your variables (repeatable)",
    },
    mirrors: {
      type: "boolean",
      default: true,
      description: "Use the package registries of your settings",
      negativeDescription: "Ignore the package registries of your settings",
    },
    service: {
      type: "string",
      multiple: true,
      valueHint: "NAME",
      description: "Start this service of the compose file beside the agent (repeatable)",
    },
    "compose-file": {
      type: "string",
      multiple: true,
      valueHint: "FILE",
      description: "The compose file, if it has another name or place (repeatable)",
    },
    env: {
      type: "string",
      multiple: true,
      valueHint: "NAME[=VALUE]",
      description: "Set a variable for the agent; NAME alone passes yours (repeatable)",
    },
  }),
  ...inGroup("Limits", {
    memory: { type: "string", valueHint: "SIZE", description: "Memory limit, such as 4g; 0 for none" },
    cpus: { type: "string", valueHint: "N", description: "Processor limit, in cores; 0 for none" },
    "pids-limit": { type: "string", valueHint: "N", description: "Process limit; 0 for none" },
    "blkio-weight": { type: "string", valueHint: "N", description: "Share of disk access, from 10 to 1000" },
  }),
} as const;

export const CREATE_FLAGS = {
  ...WORKSPACE_FLAGS,
  ...inGroup(FILES, {
    copy: {
      type: "string",
      multiple: true,
      valueHint: "PATH",
      description: "Bring in an ignored file, which never returns (repeatable)",
    },
    protect: {
      type: "string",
      multiple: true,
      valueHint: "GLOB",
      description: "Keep changes to these files out of the check and off the branch (repeatable)",
    },
  }),
  ...inGroup(ENVIRONMENT, {
    pack: { type: "string", multiple: true, valueHint: "NAME", description: "Give the sandbox an agent pack" },
    cache: {
      type: "boolean",
      default: true,
      description: "Start from the warm cache, and fill it",
      negativeDescription: "Neither use nor fill the warm cache",
    },
  }),
  // Uncommitted changes and submodules always come along.
  "allow-dirty-tree": { type: "boolean", hidden: true },
  "allow-submodules": { type: "boolean", hidden: true },
} as const;

export function readImageFlags(args: Arguments<typeof IMAGE_FLAGS>): CreateOptions {
  return {
    ...PLAIN_OPTIONS,
    sources: args.folder === undefined ? [] : [{ path: args.folder }],
    tool: args.tool,
    engine: args.engine,
    baseImage: args.image,
    forceRebuild: args["force-rebuild"],
    trustFlags: (["allow-untrusted-manifests", "allow-untrusted-default-tool"] as const).filter((flag) => args[flag]),
  };
}

export function readWorkspaceFlags(args: Arguments<typeof WORKSPACE_FLAGS>): CreateOptions {
  if (args.setup !== undefined && !args.install) throw new UsageError("--setup cannot be combined with --no-install");
  return {
    ...readImageFlags(args),
    sources: readSources(args),
    workdir: args.workdir,
    filter: {
      include: args.include,
      exclude: args.exclude,
      includeSecrets: args["include-secrets"],
      includedSecrets: args["include-secret"],
    },
    installs: args.install,
    setupCommand: args.setup,
    setupSecrets: {
      files: args["setup-secret"],
      variables: args["setup-env"].map((name) => readVariableName("--setup-env", name)),
    },
    usesMirrors: args.mirrors,
    services: args.service,
    composeFiles: args["compose-file"],
    variables: readVariables(args.env),
    limits: readLimits(args),
  };
}

export function readCreateFlags(args: Arguments<typeof CREATE_FLAGS>): CreateOptions {
  const options = readWorkspaceFlags(args);
  const filter = { ...options.filter, protected: args.protect };
  return { ...options, filter, packs: args.pack, copies: args.copy, usesCache: args.cache };
}

function readSources({ folder, source, mount }: Arguments<typeof WORKSPACE_FLAGS>): SourceOption[] {
  const named = [...(folder === undefined ? [] : [folder]), ...source];
  const paths = named.length === 0 && mount.length > 0 ? ["."] : named;
  if (mount.length > paths.length) throw new UsageError("There are more --mount names than sources");
  return paths.map((path, index) => ({ path, mount: mount[index] }));
}

function readLimits(args: Arguments<typeof WORKSPACE_FLAGS>): Partial<Limits> {
  const flags = [
    ["memory", "memory"],
    ["cpus", "cpus"],
    ["pids-limit", "pids"],
    ["blkio-weight", "blkioWeight"],
  ] as const;
  const given = flags.filter(([flag]) => args[flag] !== undefined);
  return Object.fromEntries(
    given.map(([flag, name]) => {
      const result = v.safeParse(LIMIT_VALUES[name], args[flag]);
      if (!result.success) throw new UsageError(`--${flag}: ${result.issues[0].message}, but got "${args[flag]}"`);
      return [name, result.output];
    }),
  );
}
