import { printable } from "../sandbox/redact.ts";
import { withCheckpoint } from "../sandbox/session/checkpoint.ts";
import type { ProcessGroup } from "../sandbox/session/process-group.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { ExitCode, messageOf } from "../support/errors.ts";
import { readEnd } from "../support/process.ts";
import { shellScript } from "../support/runner.ts";
import { lastLines } from "../support/text.ts";
import { restoreProtectedFiles } from "../workspace/protection.ts";
import { Watchdog } from "./watchdog.ts";

export interface CheckResult {
  readonly passed: boolean;
  readonly exitCode: number;
  /** The end of stdout and stderr. */
  readonly output: string;
}

export interface CheckLimits {
  readonly idleMs?: number;
  readonly signal: AbortSignal;
}

const KEPT_LINES = 100;
const KEPT_CHARACTERS = 8000;

/** Runs the user's check in the agent's folder, and then undoes what it did to the repositories. */
export async function runCheck(sandbox: Sandbox, command: string, limits: CheckLimits): Promise<CheckResult> {
  const { exitCode, output } = await withCheckpoint(
    sandbox,
    async (processes) => (await failureToProtect(sandbox)) ?? watch(processes, command, limits),
  );
  const end = lastLines(printable(sandbox, output), KEPT_LINES).slice(-KEPT_CHARACTERS);
  return { passed: exitCode === 0, exitCode, output: end.toWellFormed() };
}

/** It counts as a failed check, since the agent can be the cause, as with a folder that it has made read-only. */
async function failureToProtect({ repositories }: Sandbox): Promise<Omit<CheckResult, "passed"> | undefined> {
  try {
    for (const { repository, inside, record } of repositories) await restoreProtectedFiles(repository, inside, record);
    return undefined;
  } catch (error) {
    const output = `The check did not run, because the protected files cannot be put back: ${messageOf(error)}`;
    return { exitCode: ExitCode.failed, output };
  }
}

async function watch(
  processes: ProcessGroup,
  command: string,
  { idleMs, signal }: CheckLimits,
): Promise<Omit<CheckResult, "passed">> {
  using watchdog = new Watchdog("The check", idleMs);
  const child = processes.start(shellScript('exec /bin/sh -c "$1" 2>&1', command));
  const heard = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      watchdog.feed();
      controller.enqueue(chunk);
    },
  });
  const ended = Promise.all([readEnd(child.stdout.pipeThrough(heard)), readEnd(child.stderr), child.exited]);
  const [stdout, stderr, exitCode] = await processes.supervise(ended, AbortSignal.any([watchdog.signal, signal]));
  if (!watchdog.alarm) return { exitCode, output: stdout + stderr };
  const output = `${stdout.trimEnd()}\n${watchdog.alarm.message}, and was stopped`;
  return { exitCode: ExitCode.timedOut, output: output.trimStart() };
}
