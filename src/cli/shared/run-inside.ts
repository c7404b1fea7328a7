import { enterSandbox } from "../../sandbox/resume.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { ExitCode } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";

/** Runs the user's command on our own stdin and stdout, and returns its exit code. */
export async function runInside(sandbox: Sandbox, argv: readonly string[]): Promise<number> {
  const workplace = await enterSandbox(sandbox);
  using interruption = catchInterruption();
  const exitCode = await workplace.supervise(workplace.attach(argv), interruption.signal);
  return interruption.signal.aborted ? ExitCode.interrupted : exitCode;
}
