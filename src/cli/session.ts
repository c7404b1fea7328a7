import { publishReport, requireWritable } from "../runs/report/publish.ts";
import { type Report, reportOfFailure } from "../runs/report/report.ts";
import { type Opener, Run } from "../runs/run.ts";
import { runSession } from "../sandbox/session/session.ts";
import { ExitCode } from "../support/errors.ts";
import { catchInterruption } from "../support/interruption.ts";
import type { Arguments } from "./command.ts";
import { readSessionFlags, type SESSION_FLAGS, type SessionWishes } from "./flags/session.ts";
import { log, print } from "./output/log.ts";
import { printOutcome, printSummary, requireNoLeak, warnOfStop } from "./output/summary.ts";

/** Opens a sandbox, runs the session that the flags ask for, and says what came of it. */
export async function openAndRun(
  args: Arguments<typeof SESSION_FLAGS>,
  findOpener: () => Promise<Opener>,
): Promise<number> {
  if (args.report !== undefined) await requireWritable("--report", args.report);
  let report: Report | undefined;
  try {
    const wishes = await readSessionFlags(args);
    const opener = await findOpener();
    using interruption = catchInterruption();
    const { prompt } = wishes;
    if (prompt === undefined) return await attend(wishes, opener, interruption.signal);

    const narrator = { info: log.info, warn: log.warn, error: log.error, raw: print };
    const outcome = await new Run({ ...wishes, prompt, signal: interruption.signal }, opener, narrator).finish();
    report = outcome.report;
    await printOutcome(outcome);
    if (outcome.failure) throw outcome.failure;
    return report.exitCode;
  } catch (error) {
    report ??= reportOfFailure(error);
    throw error;
  } finally {
    if (args.report !== undefined && report) await publishReport(args.report, report);
  }
}

async function attend(wishes: SessionWishes, { open }: Opener, interruption: AbortSignal): Promise<number> {
  using ready = await open({ ...wishes, signal: interruption });
  const { sandbox } = ready;
  if (wishes.launch.mode === "none") {
    print(sandbox.id);
    return ExitCode.done;
  }
  const { timeoutMs } = wishes.rules;
  const deadline = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const { status, exitCode } = await runSession(ready, { deadline, interruption }, (agent) => agent.interact());
  warnOfStop(status);
  await printSummary(sandbox);
  requireNoLeak(sandbox);
  return exitCode;
}
