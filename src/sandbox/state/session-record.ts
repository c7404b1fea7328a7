import * as v from "valibot";
import { ExitCode } from "../../support/errors.ts";
import type { Parsed } from "../../support/schemas.ts";

export const RUN_STATUSES = [
  "passed",
  "completed",
  "check failed",
  "over budget",
  "timed out",
  "interrupted",
  "failed",
] as const;

/** How a whole run, or a TUI, has ended. */
const Outcome = v.object({ status: v.picklist(RUN_STATUSES), exitCode: v.number() });
export type Outcome = Parsed<typeof Outcome>;

/** Each is absent until the tool has reported it. */
export const SessionSummary = v.object({
  /** Of a TUI's conversation. */
  title: v.optional(v.string()),
  tokens: v.optional(v.number()),
  /** Null when a model had no known price. */
  cost: v.optional(v.nullable(v.number())),
});
export type SessionSummary = Parsed<typeof SessionSummary>;

export const SessionRecord = v.object({
  number: v.number(),
  startedAt: v.string(),
  endedAt: v.optional(v.string()),
  status: v.picklist(["running", "completed", "failed", "interrupted", "timed out"]),
  exitCode: v.optional(v.number()),
  /** The first line of the prompt. */
  task: v.optional(v.string()),
  /** Each repository's work as the session found it: on the host, and in the container's history. */
  startedFrom: v.optional(v.array(v.object({ tip: v.string(), innerTip: v.string() }))),
  /** A later candidate of the run that the session before began. */
  escalated: v.optional(v.boolean()),
  ...SessionSummary.entries,
  /** On the last session of a run. */
  outcome: v.optional(Outcome),
});
export type SessionRecord = Parsed<typeof SessionRecord>;

/** For a session that no worker runs any more. */
export function outcomeOf({ outcome, status, exitCode = ExitCode.interrupted }: SessionRecord): Outcome {
  return outcome ?? { status: status === "running" ? "interrupted" : status, exitCode };
}
