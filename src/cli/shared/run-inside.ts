import { existsSync } from "node:fs";
import { reportMemoryKills } from "../../sandbox/memory.ts";
import { enterSandbox } from "../../sandbox/resume.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { ExitCode } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";

/** Runs the user's command on our own stdin and stdout, and returns its exit code. */
export async function runInside(sandbox: Sandbox, argv: readonly string[]): Promise<number> {
  const workplace = await enterSandbox(sandbox);
  using interruption = catchInterruption();
  const exitCode = await workplace.supervise(workplace.attach(argv), interruption.signal);
  if (exitCode !== ExitCode.done && !interruption.signal.aborted && existsSync(sandbox.archive.folder)) {
    using _held = await sandbox.lock();
    await reportMemoryKills(sandbox);
    await sandbox.save();
  }
  return interruption.signal.aborted ? ExitCode.interrupted : exitCode;
}
