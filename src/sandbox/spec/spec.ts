// What to create, as plain data. Every question about it has been asked.

import type { EngineAddress } from "../../engine/engine.ts";
import type { ImageRequest } from "../../engine/images.ts";
import type { RequestedLimits } from "../../engine/limits.ts";
import type { Toolchain } from "../../project/toolchain.ts";
import { ownCertificates } from "../../support/certificates.ts";
import type { ToolChoice } from "../../tools/registry.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Baseline } from "../../workspace/snapshot/snapshot.ts";
import type { ConfiguredNetwork } from "../network/policy.ts";
import type { ContainerPlan, Placement } from "../state/plan.ts";
import type { SandboxRecord } from "../state/record.ts";
import { baseRecipeOf } from "./base-recipe.ts";

export interface SandboxSpec {
  readonly name?: string;
  readonly engine: EngineAddress;
  readonly tool: ToolChoice;
  readonly baseImage: string;
  /** Completes "because …". Absent when the user named the base. */
  readonly baseReason?: string;
  readonly toolchains: readonly Toolchain[];
  /** What was seen and not used, one line each: the file, why, and the way round. */
  readonly ignored: readonly string[];
  readonly plan: ContainerPlan;
  readonly variables: SandboxRecord["variables"];
  /** Each with the commit that it has checked out. */
  readonly repositories: readonly (Placement & { readonly head: string })[];
  readonly limits: RequestedLimits;
  readonly network: ConfiguredNetwork;
  /** Host paths of `--copy`. */
  readonly copies: readonly string[];
  readonly usesCache: boolean;
  readonly forceRebuild: boolean;
  /** To start from, in place of a new snapshot. */
  readonly baselines?: readonly StoredBaseline[];
}

/** A baseline that another sandbox has taken, however the host has changed since. */
export interface StoredBaseline {
  readonly placement: Placement;
  readonly baseline: Baseline;
  readonly withheld: readonly string[];
  readonly objectFolder: string;
}

export function imageRequest({ baseImage, plan }: Pick<SandboxSpec, "baseImage" | "plan">, tool: Tool): ImageRequest {
  return {
    base: baseImage,
    baseRecipe: plan.baseBuild && baseRecipeOf(plan.baseBuild),
    parts: plan.imageParts,
    systemPackages: plan.systemPackages,
    certificates: ownCertificates(process.env),
    recipe: tool.image,
  };
}
