// The document that `--report` writes. Scripts read it, so fields may be added but never changed.
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { ExitCode, messageOf, PatchlabError } from "../../support/errors.ts";
import { type Spending, total, UNKNOWN_SPENDING } from "../budget.ts";
import type { CheckResult } from "../check.ts";
import { redact } from "../redact.ts";
import { type ChangedFile, changedFiles } from "./changes.ts";

export type Status = "passed" | "completed" | "check failed" | "over budget" | "timed out" | "interrupted" | "failed";

export interface Verdict {
  readonly status: Status;
  readonly exitCode: number;
  readonly error?: string;
}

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
  readonly status: Status;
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
}

export interface Findings {
  readonly verdict: Verdict;
  readonly sandbox?: Sandbox;
  readonly answer: string;
  readonly check?: string;
  readonly durationMs: number;
  readonly attempts: readonly AttemptReport[];
}

const STOPS: Readonly<Record<number, Status>> = {
  [ExitCode.interrupted]: "interrupted",
  [ExitCode.timedOut]: "timed out",
};

export function verdictOn(failure: unknown): Verdict {
  const exitCode = failure instanceof PatchlabError ? failure.exitCode : ExitCode.failed;
  return { status: STOPS[exitCode] ?? "failed", exitCode, error: messageOf(failure) };
}

/** For a run that never began. */
export function reportOfFailure(failure: unknown): Report {
  const { status, exitCode } = verdictOn(failure);
  return {
    formatVersion: 1,
    id: null,
    status,
    exitCode,
    error: messageOf(failure),
    branch: null,
    candidate: null,
    answer: "",
    check: null,
    ...UNKNOWN_SPENDING,
    durationMs: 0,
    changedFiles: [],
    repositories: [],
    attempts: [],
  };
}

export async function buildReport({
  verdict,
  sandbox,
  answer,
  check,
  durationMs,
  attempts,
}: Findings): Promise<Report> {
  const members = sandbox?.members ?? [];
  const safe = (text?: string | null): string | null => (text && sandbox ? redact(sandbox, text) : (text ?? null));
  const files = await Promise.all(
    members.map(async (member) =>
      (await changedFiles(member)).map((file) => ({ repository: member.record.root, ...file })),
    ),
  );
  return {
    formatVersion: 1,
    id: sandbox?.id ?? null,
    status: verdict.status,
    exitCode: verdict.exitCode,
    error: safe(verdict.error),
    branch: members[0]?.record.work.branch ?? null,
    candidate: attempts.at(-1)?.candidate ?? null,
    answer: safe(answer) ?? "",
    check: safe(check),
    ...total(attempts),
    durationMs,
    changedFiles: files.flat(),
    repositories: members.map(({ record: { root, work, baseline } }) => ({
      root,
      branch: work.branch,
      baseline: baseline.commit,
      tip: work.tip,
      refused: [...work.refused, ...work.nestedRepositories],
    })),
    attempts: attempts.map((attempt) => ({ ...attempt, error: safe(attempt.error) })),
  };
}
