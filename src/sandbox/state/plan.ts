// What a sandbox's container holds before the agent starts. Kept in the store, so that a rebuilt one is the same.
import * as v from "valibot";
import { Texts } from "../../support/schemas.ts";

export const Placement = v.object({
  root: v.string(),
  gitFolder: v.string(),
  containerPath: v.string(),
  scope: v.object({ sources: Texts, include: Texts, exclude: Texts, includeSecrets: v.boolean() }),
});

export const SetupStep = v.object({ title: v.string(), command: v.string(), folder: v.string() });

export const ContainerPlan = v.object({
  systemPackages: Texts,
  /** Plain values from `.patchlab.json`. */
  environment: v.record(v.string(), v.string()),
  workingFolder: v.string(),
  /** Mount names of folders inside a repository, as symlinks: each one's path and target. */
  links: v.array(v.tuple([v.string(), v.string()])),
  setup: v.array(SetupStep),
  /** Globs for the files that set-up reads, besides the usual manifests and lockfiles. */
  setupInputs: Texts,
});

export type Placement = v.InferOutput<typeof Placement>;
export type SetupStep = v.InferOutput<typeof SetupStep>;
export type ContainerPlan = v.InferOutput<typeof ContainerPlan>;
