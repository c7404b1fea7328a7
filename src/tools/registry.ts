// How the rest of patchlab finds a tool without knowing any by name.

import * as v from "valibot";
import type { Check, Diagnosis } from "../support/diagnosis.ts";
import type { Events, Interaction } from "../support/events.ts";
import type { Parsed } from "../support/schemas.ts";
import { Texts } from "../support/schemas.ts";
import type { Tool } from "./tool.ts";

export interface ToolRegistry {
  /** The first is the default. */
  readonly builtIns: readonly [BuiltInTool, ...BuiltInTool[]];
  /** The built-ins, the user's manifests and the repositories'. A later one hides an earlier one of the same name. */
  list(repositoryRoots: readonly string[], events: Events): Promise<ToolEntry[]>;
  load(request: ToolRequest, settings: ToolSettings, interaction: Interaction): Promise<Tool>;
}

/** `tool_configuration` in `configuration.yaml`: by each built-in's name, what its own schema has parsed. */
export type ToolSettings = Readonly<Record<string, unknown>>;

export interface BuiltInTool<Settings = unknown> {
  readonly name: string;
  readonly displayName: string;
  readonly settings?: v.GenericSchema<unknown, Settings>;
  /** A manifest takes its name without `overrides_builtin`, since such manifests are older than this tool. */
  readonly yieldsName?: boolean;
  load(request: ToolRequest, settings: Settings, interaction: Interaction): Promise<Tool>;
  /** The one of these words for the tool that fixes its model or conversation, if any does. */
  findPinningFlag?(passthrough: readonly string[]): string | undefined;
  /** Globs, from a folder, of the instructions and permission rules that hold below it. `read` reads that folder. */
  findRules?(read: (name: string) => string | undefined): Promise<string[]>;
  /** One line for `patchlab doctor`, from the host alone. Nothing when the user does not use it. */
  examine?(settings: Settings, interaction: Interaction): Promise<Diagnosis | undefined>;
  loadDoctor?(interaction: Interaction): Promise<ToolDoctor<Settings>>;
}

/** What `patchlab doctor` asks of a tool. */
export interface ToolDoctor<Settings = unknown> {
  /** The checks that need no container, by name. */
  readonly hostChecks: Readonly<Record<string, () => Promise<Diagnosis>>>;
  /** The user's models that this machine serves, for a container to try. */
  listLocalModels(version: string): Promise<readonly { readonly name: string; readonly url: string }[]>;
  /** Only what needs mending. */
  findModelProblems(settings: Settings): Promise<Check[]>;
}

export interface ToolEntry {
  readonly name: string;
  readonly displayName: string;
  readonly origin: "built-in" | "user" | "repository";
  readonly takesPrompt: boolean;
  /** Absent for a built-in. */
  readonly manifest?: ManifestFile;
  /** What using it does, one line each, for the user to approve when a repository defines it. */
  readonly effects: readonly string[];
}

/** A manifest as it was read. A sandbox keeps it, so that what was trusted is what resumes. */
const ManifestFile = v.object({
  path: v.string(),
  text: v.string(),
  /** The repository that it came from, out of which it may copy nothing. */
  repository: v.optional(v.string()),
});
export type ManifestFile = Parsed<typeof ManifestFile>;

/** A sandbox's tool, as its record has it. */
export const ToolChoice = v.object({
  name: v.string(),
  version: v.string(),
  packs: Texts,
  manifest: v.optional(ManifestFile),
  /** Variables of the host that the repository asked for, and was trusted with. */
  hostVariables: Texts,
});
export type ToolChoice = Parsed<typeof ToolChoice>;

/** `version` is left out for a new sandbox. */
export type ToolRequest = Omit<ToolChoice, "version"> & { readonly version?: string };
