// What a reviewer should know of a sandbox's latest run.

import { printable } from "../sandbox/redact.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { type LastRun, readLastRun } from "./report/last-run.ts";
import { block, inline, paragraphs } from "./report/step-summary.ts";

const LONGEST_TITLE = 100;

interface CheckStanding {
  readonly hasPassed: boolean;
  /** The rest of a sentence that starts with "The check". */
  readonly outcome: string;
}

/** Before the work is applied or proposed. Collect first. */
export async function warnOfDoubts(sandbox: Sandbox): Promise<void> {
  const { events, label } = sandbox;
  if (sandbox.isBusyElsewhere())
    return events.warn(`The agent in ${label} is still working, so this is only what it has done so far`);
  const run = await readLastRun(sandbox);
  if (!run?.check) return;
  const { hasPassed, outcome } = checkStanding(sandbox, run);
  if (!hasPassed) events.warn(`The check ${outcome}: ${run.check}`);
}

/** In the body, whatever the agent wrote stays text: it mentions nobody, closes no issue and loads no image. */
export async function describePullRequest(sandbox: Sandbox): Promise<{ title: string; body: string }> {
  const run = await readLastRun(sandbox);
  const task = sandbox.record.sessions.find((session) => session.task)?.task;
  const characters = [...printable(sandbox, task ?? `The work of sandbox ${sandbox.label}`)];
  const title = characters.slice(0, LONGEST_TITLE).join("") + (characters.length > LONGEST_TITLE ? "…" : "");
  const body = paragraphs(
    `An agent did this work in the patchlab sandbox ${inline(sandbox.label)}.`,
    sandbox.isBusyElsewhere() && "It was still working.",
    run?.check ? `#### The check ${checkStanding(sandbox, run).outcome}\n\n${block(run.check)}` : "No check was run.",
    run?.answer && `#### The agent's answer\n\n${block(run.answer)}`,
  );
  return { title, body };
}

export function checkStanding(sandbox: Sandbox, run: LastRun): CheckStanding {
  const check = run.attempts.at(-1)?.check;
  if (!check) return { hasPassed: false, outcome: `did not run to its end (${run.status})` };
  const outcome = check.passed ? "passed" : `failed with exit code ${check.exitCode}`;
  return isOfCurrentWork(sandbox, run)
    ? { hasPassed: check.passed, outcome }
    : { hasPassed: false, outcome: `${outcome}, but the work has changed since` };
}

export function isOfCurrentWork({ record }: Sandbox, { repositories }: LastRun): boolean {
  return record.repositories.every(({ work }, index) => work.tip === repositories[index]?.tip);
}
