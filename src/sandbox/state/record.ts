// The format of `sandbox.json`. Every later release must read what this one writes.

import * as v from "valibot";
import { ManifestFile } from "../../adapters/manifest/schema.ts";
import { EngineAddress } from "../../engine/docker/command.ts";
import { Limits } from "../../engine/limits.ts";
import { Texts } from "../../support/schemas.ts";
import { NetworkRecord } from "../network/schema.ts";
import { ContainerPlan, Placement } from "./plan.ts";

export const FORMAT_VERSION = 1;

const ToolChoice = v.object({
  name: v.string(),
  version: v.string(),
  packs: Texts,
  manifest: v.optional(ManifestFile),
  /** Variables of the host that the repository asked for, and was trusted with. */
  hostVariables: Texts,
});

const RepositoryRecord = v.object({
  ...Placement.entries,
  /** Paths that `--copy` brought in. */
  copies: Texts,
  withheld: Texts,
  baseline: v.object({ commit: v.string(), innerCommit: v.string(), shallow: Texts, ignoreRules: v.string() }),
  work: v.object({
    innerTip: v.string(),
    tip: v.string(),
    branch: v.string(),
    obstacle: v.optional(v.string()),
    refused: Texts,
    nestedRepositories: Texts,
    leftInside: Texts,
    leakedInto: Texts,
  }),
  applications: v.array(
    v.object({
      tip: v.string(),
      head: v.string(),
      outcome: v.picklist(["committed", "uncommitted", "conflicts"]),
      before: v.string(),
      after: v.string(),
    }),
  ),
});

const SessionRecord = v.object({
  number: v.number(),
  startedAt: v.string(),
  endedAt: v.optional(v.string()),
  status: v.picklist(["running", "completed", "failed", "interrupted", "timed out"]),
  exitCode: v.optional(v.number()),
  /** The first line of the prompt. */
  task: v.optional(v.string()),
});

export const SandboxRecord = v.object({
  formatVersion: v.literal(FORMAT_VERSION),
  id: v.string(),
  createdAt: v.string(),
  engine: EngineAddress,
  tool: ToolChoice,
  baseImage: v.string(),
  image: v.string(),
  home: v.string(),
  plan: ContainerPlan,
  limits: Limits,
  /** The out-of-memory kills that have been reported. */
  memoryKills: v.number(),
  /** False until the container has its files, so that a half-made one is never taken for the agent's work. */
  isContainerFilled: v.boolean(),
  repositories: v.tupleWithRest([RepositoryRecord], RepositoryRecord),
  network: NetworkRecord,
  /** Of every credential that was ever staged. */
  fingerprints: v.array(v.object({ start: v.string(), length: v.number(), sha256: v.string() })),
  conversation: v.optional(v.object({ id: v.string(), agent: v.optional(v.string()), model: v.optional(v.string()) })),
  /** What the latest session asked for, so that a proxy that is started again serves the same model. */
  launch: v.optional(v.object({ passthrough: Texts, agent: v.optional(v.string()), model: v.optional(v.string()) })),
  sessions: v.array(SessionRecord),
});

export type ToolChoice = v.InferOutput<typeof ToolChoice>;
export type SandboxRecord = v.InferOutput<typeof SandboxRecord>;
export type RepositoryRecord = v.InferOutput<typeof RepositoryRecord>;
export type SessionRecord = v.InferOutput<typeof SessionRecord>;
