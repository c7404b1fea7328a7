// The report of a sandbox's latest run, kept in its state folder.

import * as v from "valibot";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { RUN_STATUSES } from "../../sandbox/state/session-record.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import type { Parsed } from "../../support/schemas.ts";
import type { Report } from "./report.ts";

const Check = v.object({ passed: v.boolean(), exitCode: v.number(), output: v.string() });

/** What later commands use of it. The file holds the whole report. */
const LastRun = v.object({
  formatVersion: v.literal(1),
  status: v.picklist(RUN_STATUSES),
  exitCode: v.number(),
  error: v.nullable(v.string()),
  answer: v.string(),
  check: v.nullable(v.string()),
  candidate: v.nullable(v.string()),
  tokens: v.nullable(v.number()),
  cost: v.nullable(v.number()),
  attempts: v.array(v.object({ check: v.nullable(Check) })),
  /** The work that was checked. A later session or command may have changed it. */
  repositories: v.array(v.object({ tip: v.string() })),
});
export type LastRun = Parsed<typeof LastRun>;

/** A whole report that we have stored. */
export const StoredReport = v.custom<Report>((stored) => v.is(LastRun, stored));

export function saveLastRun({ store }: Sandbox, report: Report): Promise<void> {
  return writePrivateJson(store.path("report.json"), report);
}

export function readLastRun({ store }: Sandbox): Promise<LastRun | undefined> {
  return readJson(LastRun, store.path("report.json"));
}
