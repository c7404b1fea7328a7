// What `create` and `resume` have in common.

import type { PlannedRun } from "../runs/candidate-tools.ts";
import { settleTools } from "../runs/candidate-tools.ts";
import { freshStartNote } from "../runs/handoff.ts";
import { publishReport, withReport } from "../runs/report/publish.ts";
import { reportOfFailure } from "../runs/report/report.ts";
import { runTask } from "../runs/run.ts";
import type { App } from "../sandbox/app.ts";
import { findSandbox } from "../sandbox/find.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { CreateOptions } from "../sandbox/spec/resolve.ts";
import { resolveSpec } from "../sandbox/spec/resolve.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { ExitCode } from "../support/errors.ts";
import { catchInterruption } from "../support/interruption.ts";
import { attachTo } from "./attach.ts";
import type { Arguments } from "./command.ts";
import type { SessionFlags } from "./flags/session.ts";
import { readSessionFlags, type SESSION_FLAGS } from "./flags/session.ts";
import { log, print } from "./output/log.ts";
import { detachedSteps, printRunOutcome } from "./output/summary.ts";
import type { Job } from "./worker/protocol.ts";
import { startWorker } from "./worker/start.ts";

/** A new sandbox's options, or an existing one. */
type Choice = { readonly options: CreateOptions } | { readonly sandbox: Sandbox; readonly isFresh: boolean };

/** Opens a sandbox, runs the session that the flags ask for, and says what came of it. */
export function openAndRun(
  app: App,
  args: Arguments<typeof SESSION_FLAGS>,
  choose: () => Promise<Choice>,
): Promise<number> {
  return withReport(args.report, publishReport, async (setReports) => {
    const given = await readSessionFlags(args, app.tools);
    const choice = await choose();
    const asked = "sandbox" in choice && choice.isFresh ? await afresh(choice.sandbox, given) : given;
    const { prompt, rules } = asked;
    using interruption = catchInterruption();
    const { target, candidates } = await plan(app, choice, asked).catch((error) => {
      setReports([reportOfFailure(error, { candidate: asked.candidates[0], check: rules.check })]);
      throw error;
    });
    const flags = { ...asked, candidates };

    if (flags.launch.mode === "none") {
      using ready = await openSandbox(app, target, flags, interruption.signal);
      print(ready.sandbox.id);
      return ExitCode.done;
    }
    if (prompt === undefined || args.detach) {
      // The worker writes it.
      setReports([]);
      const job: Job = { kind: "session", target, flags, isDetached: args.detach, reportPath: args.report };
      const sandbox = await findSandbox(app, await startWorker(app, job, interruption.signal));
      return args.detach ? leave(sandbox) : await attachTo(sandbox);
    }

    const context = { app, events: app.events, interruption: interruption.signal };
    const outcome = await runTask(context, target, { ...flags, prompt });
    setReports([outcome.report]);
    await printRunOutcome(outcome);
    if (outcome.failure) throw outcome.failure;
    return outcome.report.exitCode;
  });
}

async function plan(app: App, choice: Choice, flags: SessionFlags): Promise<PlannedRun> {
  if ("sandbox" in choice) return settleTools(app, { kind: "existing", id: choice.sandbox.id }, flags);
  return settleTools(app, { kind: "new", spec: await resolveSpec(app, choice.options) }, flags);
}

async function afresh(sandbox: Sandbox, flags: SessionFlags): Promise<SessionFlags> {
  return { ...flags, startsAfresh: true, note: await freshStartNote(sandbox, flags.candidates[0]?.name) };
}

function leave(sandbox: Sandbox): number {
  print(sandbox.id);
  log.info(`\n${detachedSteps(sandbox)}`);
  return ExitCode.done;
}
