import type { RUN_STATUSES } from "../sandbox/state/session-record.ts";
import { ExitCode, messageOf, PatchlabError } from "../support/errors.ts";
import { ModelUnavailableError } from "../tools/tool.ts";
import type { Budget } from "./budget.ts";

export type RunStatus = (typeof RUN_STATUSES)[number];

/** How an attempt, or a whole run, has ended. */
export interface Verdict {
  readonly status: RunStatus;
  readonly exitCode: number;
  readonly error?: string;
  /** Another candidate might do better. */
  readonly mayEscalate?: boolean;
}

export const INTERRUPTED: Verdict = { status: "interrupted", exitCode: ExitCode.interrupted, error: "Interrupted" };
export const TIMED_OUT: Verdict = {
  status: "timed out",
  exitCode: ExitCode.timedOut,
  error: "The run reached --timeout",
};

const STOPS: Readonly<Record<number, RunStatus>> = {
  [ExitCode.interrupted]: "interrupted",
  [ExitCode.timedOut]: "timed out",
  [ExitCode.budgetSpent]: "over budget",
};

export function overBudget(budget: Budget): Verdict {
  const error = `The run has reached ${budget.describeCap()}; its work is kept`;
  return { status: "over budget", exitCode: ExitCode.budgetSpent, error };
}

export function verdictOn(failure: unknown): Verdict {
  const exitCode = failure instanceof PatchlabError ? failure.exitCode : ExitCode.failed;
  return {
    status: STOPS[exitCode] ?? "failed",
    exitCode,
    error: messageOf(failure),
    mayEscalate: failure instanceof ModelUnavailableError,
  };
}
