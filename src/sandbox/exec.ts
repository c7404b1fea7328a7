import { log } from "../cli/output/log.ts";
import { ExitCode, messageOf } from "../support/errors.ts";
import { catchInterruption } from "../support/interruption.ts";
import { collect } from "./collect.ts";
import { returnRenewedLogins } from "./network/status.ts";
import { enterSandbox } from "./resume.ts";
import { reportMemoryKills } from "./session/oom.ts";
import type { Sandbox } from "./state/sandbox.ts";

/** Runs the user's command on our own stdin and stdout, and returns its exit code. */
export async function runInside(sandbox: Sandbox, argv: readonly string[]): Promise<number> {
  const workplace = await enterSandbox(sandbox);
  using interruption = catchInterruption();
  const exitCode = await workplace.supervise(workplace.attach(argv), interruption.signal);
  await keepWork(sandbox, exitCode).catch((error) => log.warn(`The work is not collected yet: ${messageOf(error)}`));
  return interruption.signal.aborted ? ExitCode.interrupted : exitCode;
}

/** So that the work does not depend on the container until the next command. */
async function keepWork(sandbox: Sandbox, exitCode: number): Promise<void> {
  using _held = await sandbox.lock();
  if (exitCode !== ExitCode.done) await reportMemoryKills(sandbox);
  await collect(sandbox);
  await returnRenewedLogins(sandbox);
}
