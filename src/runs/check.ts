import type { Sandbox } from "../sandbox/sandbox.ts";
import { AGENT_MARK, Workplace } from "../sandbox/workplace.ts";
import { ExitCode } from "../support/errors.ts";
import { readEnd } from "../support/process.ts";
import { shellScript } from "../support/runner.ts";
import { lastLines, stripControlCodes } from "../support/text.ts";
import { redact } from "./leak.ts";
import checkpointScript from "./scripts/checkpoint.sh" with { type: "text" };
import { Watchdog } from "./watchdog.ts";

export interface CheckResult {
  readonly passed: boolean;
  readonly exitCode: number;
  /** The end of stdout and stderr. */
  readonly output: string;
}

/** Marks match by their start, so whatever stops the agent stops the check too. */
const CHECK_MARK = `${AGENT_MARK}-check`;
const KEPT_LINES = 100;
const KEPT_CHARACTERS = 8000;

/** Runs the user's check in the agent's folder, and then undoes what it did to the repositories. */
export async function runCheck(sandbox: Sandbox, command: string, idleMs: number | undefined): Promise<CheckResult> {
  const workplace = new Workplace(sandbox.container, sandbox.workingFolder, CHECK_MARK);
  await checkpoint(sandbox, "save");
  try {
    const { exitCode, output } = await watch(workplace, command, idleMs);
    const end = lastLines(redact(sandbox, stripControlCodes(output)), KEPT_LINES).slice(-KEPT_CHARACTERS);
    return { passed: exitCode === 0, exitCode, output: end.toWellFormed() };
  } finally {
    // A server that the check left running could go on writing.
    await workplace.stop();
    await checkpoint(sandbox, "restore");
  }
}

async function watch(
  workplace: Workplace,
  command: string,
  idleMs: number | undefined,
): Promise<Omit<CheckResult, "passed">> {
  using watchdog = new Watchdog("The check", idleMs);
  const child = workplace.start(shellScript('exec sh -c "$1" 2>&1', command));
  const heard = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      watchdog.feed();
      controller.enqueue(chunk);
    },
  });
  const ended = Promise.all([readEnd(child.stdout.pipeThrough(heard)), readEnd(child.stderr), child.exited]);
  const [stdout, stderr, exitCode] = await workplace.supervise(ended, watchdog.signal);
  if (!watchdog.alarm) return { exitCode, output: stdout + stderr };
  const output = `${stdout.trimEnd()}\n${watchdog.alarm.message}, and was stopped`;
  return { exitCode: ExitCode.timedOut, output: output.trimStart() };
}

async function checkpoint({ container, members }: Sandbox, action: "save" | "restore"): Promise<void> {
  await Promise.all(members.map(({ copy }) => container.text(shellScript(checkpointScript, action, copy.path))));
}
