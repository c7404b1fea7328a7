// The document that `--report` writes. Scripts read it, so fields may be added but never changed.

import { redact } from "../../sandbox/redact.ts";
import type { SetupFailure } from "../../sandbox/state/plan.ts";
import type { Sandbox, SandboxRepository } from "../../sandbox/state/sandbox.ts";
import { messageOf } from "../../support/errors.ts";
import { protectionRule } from "../../workspace/scope.ts";
import type { Attempt } from "../attempts.ts";
import { type Spending, UNKNOWN_SPENDING } from "../budget.ts";
import type { CheckResult } from "../check.ts";
import type { Candidate } from "../request.ts";
import type { RunStatus, Verdict } from "../verdict.ts";
import { verdictOn } from "../verdict.ts";
import { type ChangedFile, changedFiles } from "./changes.ts";

export interface AttemptReport extends Spending {
  readonly candidate: string | null;
  readonly durationMs: number;
  /** Null when the check did not run to its end. */
  readonly check: CheckResult | null;
  /** Why the agent did not finish. */
  readonly error: string | null;
}

export interface RepositoryReport {
  readonly root: string;
  readonly branch: string;
  readonly baseline: string;
  readonly tip: string;
  /** Paths that the agent changed, and that the branch does not get. */
  readonly refused: readonly string[];
}

export interface Report extends Spending {
  readonly formatVersion: 1;
  readonly id: string | null;
  readonly name: string | null;
  readonly status: RunStatus;
  readonly exitCode: number;
  readonly error: string | null;
  /** Of the first repository. */
  readonly branch: string | null;
  /** Of the last attempt. */
  readonly candidate: string | null;
  readonly answer: string;
  /** The command. */
  readonly check: string | null;
  readonly durationMs: number;
  readonly changedFiles: readonly (ChangedFile & { readonly repository: string })[];
  readonly repositories: readonly RepositoryReport[];
  readonly attempts: readonly AttemptReport[];
  /** The steps of set-up that failed. The agent and the check then worked without what those install. */
  readonly setupFailures: readonly SetupFailure[];
}

export interface RunFacts {
  readonly verdict: Verdict;
  readonly sandbox?: Sandbox;
  /** Of a sandbox that may not have been made. */
  readonly name?: string;
  readonly answer: string;
  readonly check?: string;
  readonly durationMs: number;
  readonly attempts: readonly AttemptReport[];
  /** More than the attempts have, when a check or a process that was left running has asked a model. */
  readonly spent?: Spending;
}

/** For a run that never began. `start` is given when the failure came while its first sandbox was being decided. */
export function reportOfFailure(failure: unknown, start?: { candidate?: Candidate; check?: string }): Report {
  const attempts = start ? [unstartedAttempt(start.candidate, failure, 0)] : [];
  return assemble({ verdict: verdictOn(failure), answer: "", check: start?.check, durationMs: 0, attempts }, []);
}

export function unstartedAttempt(
  candidate: Candidate | undefined,
  failure: unknown,
  durationMs: number,
): AttemptReport {
  return {
    candidate: candidate?.name ?? null,
    ...UNKNOWN_SPENDING,
    durationMs,
    check: null,
    error: messageOf(failure),
  };
}

export function attemptReport({ turn, check, durationMs }: Attempt, candidate: string | undefined): AttemptReport {
  const { ending, spending } = turn;
  const error = ending.kind === "stopped" ? ending.alarm.message : ending.kind === "failed" ? ending.error : undefined;
  return { candidate: candidate ?? null, ...spending, durationMs, check: check ?? null, error: error ?? null };
}

export async function buildReport(facts: RunFacts): Promise<Report> {
  const filesOf = async (one: SandboxRepository): Promise<Report["changedFiles"]> =>
    (await changedFiles(one)).map((file) => ({ repository: one.record.root, ...file }));
  return assemble(facts, (await Promise.all(facts.sandbox?.repositories.map(filesOf) ?? [])).flat());
}

function assemble(facts: RunFacts, files: Report["changedFiles"]): Report {
  const { verdict, sandbox, answer, check, durationMs, attempts } = facts;
  const repositories = sandbox?.record.repositories ?? [];
  const safe = (text?: string | null): string | null => (text && sandbox ? redact(sandbox, text) : (text ?? null));
  return {
    formatVersion: 1,
    id: sandbox?.id ?? null,
    name: sandbox?.record.name ?? facts.name ?? null,
    status: verdict.status,
    exitCode: verdict.exitCode,
    error: safe(verdict.error),
    branch: repositories[0]?.work.branch ?? null,
    candidate: attempts.at(-1)?.candidate ?? null,
    answer: safe(answer) ?? "",
    check: safe(check),
    ...(facts.spent ?? UNKNOWN_SPENDING),
    durationMs,
    changedFiles: files,
    repositories: repositories.map(({ root, work, baseline, scope }) => ({
      root,
      branch: work.branch,
      baseline: baseline.commit,
      tip: work.tip,
      refused: [...work.refused.filter((path) => !protectionRule(scope)(path)), ...work.nestedRepositories],
    })),
    attempts: attempts.map((attempt) => ({ ...attempt, error: safe(attempt.error) })),
    setupFailures: (sandbox?.record.setupFailures ?? []).map((step) => ({ ...step, output: safe(step.output) ?? "" })),
  };
}
