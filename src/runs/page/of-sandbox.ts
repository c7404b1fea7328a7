// The page of one sandbox, as its work stands now.

import { printable } from "../../sandbox/redact.ts";
import type { Round } from "../../sandbox/rounds/latest.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { displayCommand, nameList } from "../../support/text.ts";
import { changedFiles } from "../report/changes.ts";
import { type LastRun, readLastRun } from "../report/last-run.ts";
import type { Report } from "../report/report.ts";
import { describeAlteredChecks, formatCost, pathPrefix } from "../report/wording.ts";
import { checkStanding, isOfCurrentWork } from "../review.ts";
import type { Entry } from "./entry.ts";
import { firstTask } from "./of-runs.ts";
import type { Page } from "./page.ts";
import type { Selection } from "./read-files.ts";

/** The part of the work that was asked for. */
export interface Extract {
  readonly selections: readonly Omit<Selection, "prefix">[];
  readonly round: Round | undefined;
  /** As the user wrote them. */
  readonly paths: readonly string[];
}

export async function sandboxPage(sandbox: Sandbox, { selections, round, paths }: Extract): Promise<Page> {
  const { id, label, repositories } = sandbox;
  const run = await readLastRun(sandbox);
  const facts = [
    round ? `Only ${printable(sandbox, round.title)}` : firstTask(sandbox),
    paths.length > 0 && `Only ${displayCommand(paths)}`,
    run?.candidate,
    typeof run?.cost === "number" && formatCost(run.cost),
  ];
  const output = run?.attempts.at(-1)?.check?.output ?? "";
  const entry: Entry = {
    title: label,
    status: run && isOfCurrentWork(sandbox, run) ? { text: run.status, isGood: run.exitCode === 0 } : undefined,
    facts: facts.flatMap((fact) => fact || []),
    notes: await notesOn(sandbox, run),
    answer: run?.answer ?? "",
    check: run?.check ? { command: run.check, output, ...checkStanding(sandbox, run) } : undefined,
    work: {
      selections: selections.map((one) => ({ ...one, prefix: pathPrefix(one.of.record.root, repositories.length) })),
      diffCommand: ["patchlab", "diff", id, ...(round ? ["--last"] : [])],
      applyCommand: ["patchlab", "apply", id, ...(paths.length > 0 ? ["--", ...paths] : [])],
      applyLabel: round ? "To apply it, with the sessions before it:" : "To apply it:",
    },
  };
  return { title: label, entries: [entry] };
}

async function notesOn(sandbox: Sandbox, run: LastRun | undefined): Promise<string[]> {
  const { repositories } = sandbox;
  const named = (root: string, paths: readonly string[]): string[] =>
    paths.map((path) => pathPrefix(root, repositories.length) + path);
  const conflicts = repositories.flatMap(({ record }) => named(record.root, record.work.conflicts));
  const refused = repositories.flatMap(({ record }) => named(record.root, record.work.refused));
  const notes = [
    sandbox.isBusyElsewhere() && "The agent was still working, so this is only what it had done so far",
    run && !isOfCurrentWork(sandbox, run) && "The work has changed since the run that this page tells of",
    run?.status !== "check failed" && run?.error,
    conflicts.length > 0 && `Unresolved conflicts with your changes: ${nameList(conflicts)}`,
    refused.length > 0 && `The agent also changed what the branch does not get: ${nameList(refused)}`,
    run?.check && describeAlteredChecks(await reportedFiles(sandbox), repositories.length),
  ];
  return notes.flatMap((note) => note || []);
}

async function reportedFiles({ repositories }: Sandbox): Promise<Report["changedFiles"]> {
  const lists = repositories.map(async (one) =>
    (await changedFiles(one)).map((file) => ({ repository: one.record.root, ...file })),
  );
  return (await Promise.all(lists)).flat();
}
