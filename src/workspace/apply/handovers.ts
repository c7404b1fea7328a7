import * as v from "valibot";
import type { Parsed } from "../../support/schemas.ts";

/** The record of putting the agent's work on a branch of its own, here or in a pull request. */
export const Handover = v.object({
  kind: v.picklist(["branch", "pull request"]),
  branch: v.string(),
  /** The work lay between these two. */
  baseline: v.string(),
  tip: v.string(),
  /** What the branch was moved to. */
  commit: v.string(),
  /** It is recorded first, so that the next command knows the commit for ours if this one is killed. */
  isDone: v.boolean(),
});
export type Handover = Parsed<typeof Handover>;
