import * as v from "valibot";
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
});
export type SessionRecord = Parsed<typeof SessionRecord>;
