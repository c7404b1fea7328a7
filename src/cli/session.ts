// What `create` and `resume` have in common.

import { publishReport, withReport } from "../runs/report/publish.ts";
import { reportOfFailure } from "../runs/report/report.ts";
import { runTask } from "../runs/run.ts";
import type { App } from "../sandbox/app.ts";
import { requireNoLeak } from "../sandbox/collect.ts";
import type { SandboxTarget } from "../sandbox/open.ts";
import { openSandbox } from "../sandbox/open.ts";
import { runSession } from "../sandbox/session/session.ts";
import type { CreateOptions } from "../sandbox/spec/resolve.ts";
import { resolveSpec } from "../sandbox/spec/resolve.ts";
import { ExitCode } from "../support/errors.ts";
import { catchInterruption } from "../support/interruption.ts";
import type { Arguments } from "./command.ts";
import type { SessionFlags } from "./flags/session.ts";
import { readSessionFlags, type SESSION_FLAGS } from "./flags/session.ts";
import { guardTerminal } from "./output/full-screen.ts";
import { print } from "./output/log.ts";
import { printRunOutcome, printSummary, warnOfStop } from "./output/summary.ts";

/** A new sandbox's options, or an existing one's id. */
type Choice = { readonly options: CreateOptions } | { readonly id: string };

/** Opens a sandbox, runs the session that the flags ask for, and says what came of it. */
export function openAndRun(
  app: App,
  args: Arguments<typeof SESSION_FLAGS>,
  choose: () => Promise<Choice>,
): Promise<number> {
  return withReport(args.report, publishReport, async (setReports) => {
    const options = await readSessionFlags(args, app.tools);
    const { prompt, candidates, rules } = options;
    const choice = await choose();
    using interruption = catchInterruption();
    const target = await targetOf(app, choice).catch((error) => {
      setReports([reportOfFailure(error, { candidate: candidates[0], check: rules.check })]);
      throw error;
    });
    if (prompt === undefined) return await runAttended(app, target, options, interruption.signal);

    const context = { app, events: app.events, interruption: interruption.signal };
    const outcome = await runTask(context, target, { ...options, prompt });
    setReports([outcome.report]);
    await printRunOutcome(outcome);
    if (outcome.failure) throw outcome.failure;
    return outcome.report.exitCode;
  });
}

async function targetOf(app: App, choice: Choice): Promise<SandboxTarget> {
  return "id" in choice
    ? { kind: "existing", id: choice.id }
    : { kind: "new", spec: await resolveSpec(app, choice.options) };
}

async function runAttended(
  app: App,
  target: SandboxTarget,
  options: SessionFlags,
  interruption: AbortSignal,
): Promise<number> {
  using ready = await openSandbox(app, target, options, interruption);
  const { sandbox } = ready;
  if (options.launch.mode === "none") {
    print(sandbox.id);
    return ExitCode.done;
  }
  const { timeoutMs } = options.rules;
  const deadline = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const { status, exitCode } = await runSession(ready, { deadline, interruption }, (session) =>
    guardTerminal(() => session.interact()),
  );
  warnOfStop(status);
  await printSummary(sandbox);
  requireNoLeak(sandbox);
  return exitCode;
}
