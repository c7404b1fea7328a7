// The format of `sandbox.json`. A new key has a default; any other change needs a step in `migrations.ts`.

import * as v from "valibot";
import { KEY_MODES, NETWORK_MODES } from "../../config/network-settings.ts";
import { EngineAddress } from "../../engine/engine.ts";
import { Limits } from "../../engine/limits.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { ToolChoice } from "../../tools/registry.ts";
import { Application } from "../../workspace/apply/applications.ts";
import { Handover } from "../../workspace/apply/handovers.ts";
import { Work } from "../../workspace/collect/collect.ts";
import type { Origin } from "../../workspace/collect/translate.ts";
import { StaleCheckout } from "../../workspace/rounds/move.ts";
import { Baseline } from "../../workspace/snapshot/snapshot.ts";
import { FORMAT_VERSION } from "./migrations.ts";
import { ContainerPlan, Placement, SetupFailure } from "./plan.ts";
import type { Outcome } from "./session-record.ts";
import { outcomeOf, SessionRecord } from "./session-record.ts";

/** One `update`, as `undo` and `diff --last` need it. */
const UpdateRecord = v.object({
  /** How many sessions there had been. */
  afterSession: v.number(),
  /** The work before it, on the host. */
  tip: v.string(),
  /** In the container's history, it moved the work from the one to the other. */
  base: v.string(),
  onto: v.string(),
});

const UndoRecord = v.object({
  afterSession: v.number(),
  /** Of the sessions that it took back. */
  title: v.string(),
  /** The repositories in which something changed. */
  repositories: v.array(v.object({ root: v.string(), changed: Texts })),
  /** In each of them, it keeps what was removed. */
  ref: v.string(),
});
export type UndoRecord = Parsed<typeof UndoRecord>;

const RepositoryRecord = v.object({
  ...Placement.entries,
  /** Paths that `--copy` brought in. */
  copies: Texts,
  withheld: Texts,
  baseline: Baseline,
  work: Work,
  /** Set while the container has yet to be moved to `work`. Nothing is collected from it until then. */
  staleCheckout: v.optional(StaleCheckout),
  /** Branches whose commits are in `work` now, until the refs say so. */
  adopted: v.optional(v.array(v.object({ name: v.string(), commit: v.string() }))),
  updates: v.optional(v.array(UpdateRecord), []),
  /** Since the baseline was taken. */
  applications: v.array(Application),
  handovers: v.optional(v.array(Handover), []),
});
export type RepositoryRecord = Parsed<typeof RepositoryRecord>;

const NetworkRecord = v.object({
  mode: v.optional(v.picklist(NETWORK_MODES), "open"),
  keys: v.optional(v.picklist(KEY_MODES), "copy"),
  allowedHosts: v.optional(v.array(v.string()), []),
  /** Opened in every session. */
  hostPorts: v.array(v.number()),
  /** Opened whenever something names them. */
  approvedPorts: v.array(v.number()),
});
export type NetworkRecord = Parsed<typeof NetworkRecord>;

const Conversation = v.object({
  id: v.string(),
  agent: v.optional(v.string()),
  model: v.optional(v.string()),
});

export const SandboxRecord = v.object({
  formatVersion: v.literal(FORMAT_VERSION),
  id: v.string(),
  name: v.optional(v.string()),
  createdAt: v.string(),
  engine: EngineAddress,
  tool: ToolChoice,
  baseImage: v.string(),
  image: v.string(),
  home: v.string(),
  plan: ContainerPlan,
  /** Those of `--env`. Null stands for the host's value. */
  variables: v.optional(v.record(v.string(), v.nullable(v.string())), {}),
  limits: Limits,
  /** The out-of-memory kills that have been reported. */
  memoryKills: v.number(),
  /** False until the container is provisioned, so that a half-made one is never taken for the agent's work. */
  isContainerFilled: v.boolean(),
  /** The container has lost what set-up made, and is replaced once no session runs in it. */
  needsRebuild: v.optional(v.boolean()),
  /** The container's `startedAt` when patchlab stopped it with all its work collected. */
  stoppedAfter: v.optional(v.string()),
  /** Of the set-up that the container has been through. */
  setupFailures: v.optional(v.array(SetupFailure)),
  repositories: v.pipe(v.array(RepositoryRecord), v.nonEmpty()),
  network: NetworkRecord,
  /** Of every credential that was ever staged. */
  fingerprints: v.array(v.object({ start: v.string(), length: v.number(), sha256: v.string() })),
  conversation: v.optional(Conversation),
  /** What the latest session asked for, so that a proxy that is started again serves the same model. */
  launch: v.optional(v.object({ passthrough: Texts, agent: v.optional(v.string()), model: v.optional(v.string()) })),
  sessions: v.array(SessionRecord),
  /** The numbers of the sessions that `undo` has taken back. */
  undone: v.optional(v.array(v.number())),
  /** What an `undo` has yet to report. After one that was cut off, the next must not take back another session. */
  unreportedUndo: v.optional(UndoRecord),
  /** For the agent, in its next session. */
  notes: v.optional(Texts, []),
});
export type SandboxRecord = Parsed<typeof SandboxRecord>;

/** The commits between which the agent's work lies, on the host. */
export function workRange({ baseline, work }: RepositoryRecord): [from: string, to: string] {
  return [baseline.commit, work.tip];
}

export function hasWork(record: RepositoryRecord): boolean {
  const [from, to] = workRange(record);
  return from !== to;
}

export function originOf({ baseline, scope, withheld, copies }: RepositoryRecord): Origin {
  return { baseline, scope, withheld: [...withheld, ...copies] };
}

/** What the agent has made that is not collected, such as a stash. What set-up made, it would make again. */
export function workOnlyInside({ repositories }: SandboxRecord): string[] {
  const all = repositories.flatMap(({ work }) => [...work.leftInside, ...work.nestedRepositories]);
  return all.filter((description) => !description.endsWith("which set-up made"));
}

/** Of the latest session that has not been undone. No worker may be running it. */
export function latestOutcome({ sessions, undone }: SandboxRecord): Outcome | undefined {
  const session = sessions.findLast(({ number }) => !undone?.includes(number));
  return session && outcomeOf(session);
}
