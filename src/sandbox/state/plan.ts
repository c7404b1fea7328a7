// What a container holds before the agent starts. The record keeps it, so that a rebuilt container is the same.

import * as v from "valibot";
import { Mirrors, NO_MIRRORS } from "../../config/mirrors/mirrors.ts";
import type { ContainerOptions } from "../../engine/container.ts";
import { BaseBuild, ImagePart } from "../../engine/images.ts";
import type { Limits } from "../../engine/limits.ts";
import { Service } from "../../engine/service.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { Scope } from "../../workspace/scope.ts";

/** Where a repository goes in the container, and how much of it. */
export const Placement = v.object({
  root: v.string(),
  gitFolder: v.string(),
  containerPath: v.string(),
  scope: Scope,
});
export type Placement = Parsed<typeof Placement>;

const SetupStep = v.object({
  title: v.string(),
  command: v.string(),
  folder: v.string(),
  /** The step is left out in an image that lacks this program. */
  onlyWith: v.optional(v.string()),
});
export type SetupStep = Parsed<typeof SetupStep>;

/** `output` is the step's last lines. */
export const SetupFailure = v.object({ ...SetupStep.entries, exitCode: v.number(), output: v.string() });
export type SetupFailure = Parsed<typeof SetupFailure>;

export const ContainerPlan = v.object({
  baseBuild: v.optional(BaseBuild),
  imageParts: v.optional(v.array(ImagePart)),
  systemPackages: Texts,
  /** Plain values from `.patchlab.json` and the dev container. */
  environment: v.record(v.string(), v.string()),
  workingFolder: v.string(),
  /** Mount names of folders inside a repository, as symlinks: each one's path and target. */
  links: v.array(v.tuple([v.string(), v.string()])),
  setup: v.array(SetupStep),
  /** Globs for the files that set-up reads, besides the usual manifests and lockfiles. */
  setupInputs: Texts,
  /** Paths from the home folder, and names. Never their content. */
  setupSecrets: v.optional(v.object({ files: Texts, variables: Texts }), { files: [], variables: [] }),
  mirrors: v.optional(Mirrors, NO_MIRRORS),
  /** Each after those that it depends on. */
  services: v.optional(v.array(Service), []),
});
export type ContainerPlan = Parsed<typeof ContainerPlan>;

export function containerOptions(plan: ContainerPlan, image: string, limits: Limits): ContainerOptions {
  const environment = { ...plan.mirrors.environment, ...plan.environment };
  return { image, limits, environment, localNames: serviceNames(plan), services: plan.services };
}

export function serviceNames({ services }: ContainerPlan): string[] {
  return services.flatMap(({ name, aliases }) => [name, ...aliases]);
}
