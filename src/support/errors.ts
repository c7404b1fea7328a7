export const ExitCode = {
  done: 0,
  failed: 1,
  usage: 2,
  verificationFailed: 3,
  budgetSpent: 4,
  timedOut: 124,
  interrupted: 130,
} as const;

export interface ErrorDetails {
  /** What the user can do next, one step a line. */
  readonly hints?: readonly string[];
  readonly exitCode?: number;
  readonly cause?: unknown;
}

/** A failure that the user can act on. `main` prints it without a stack trace. */
export class PatchlabError extends Error {
  readonly hints: readonly string[];
  readonly exitCode: number;

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.hints = details.hints ?? [];
    this.exitCode = details.exitCode ?? ExitCode.failed;
  }
}

export class UsageError extends PatchlabError {
  constructor(message: string, ...hints: string[]) {
    super(message, { hints, exitCode: ExitCode.usage });
  }
}

export class CancelledError extends PatchlabError {
  constructor() {
    super("Cancelled", { exitCode: ExitCode.interrupted });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasErrorCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
