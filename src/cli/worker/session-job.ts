import { setTimeout as delay } from "node:timers/promises";
import { publishReport } from "../../runs/report/publish.ts";
import type { RunContext } from "../../runs/run.ts";
import { runTask } from "../../runs/run.ts";
import { eventsIntoLog } from "../../sandbox/log/write.ts";
import { openSandbox } from "../../sandbox/open.ts";
import { runTui } from "../../sandbox/session/tui.ts";
import { PatchlabError } from "../../support/errors.ts";
import { NO_EVENTS } from "../../support/events.ts";
import type { SessionJob } from "./protocol.ts";
import type { WorkerContext } from "./serve.ts";
export function runSessionJob(worker: WorkerContext, job: SessionJob): Promise<void> {
  const { prompt } = job.flags;
  return prompt === undefined ? holdTui(worker, job) : runDetached(worker, job, prompt);
}

async function runDetached(
  worker: WorkerContext,
  { target, flags, reportPath }: SessionJob,
  prompt: string,
): Promise<void> {
  let hasStarted = false;
  const context: RunContext = {
    app: worker.app,
    // The log has the agent's progress already.
    events: NO_EVENTS,
    interruption: worker.interruption,
    stopsContainer: true,
    onStart(sandbox) {
      hasStarted = true;
      worker.release(sandbox.id, eventsIntoLog(sandbox));
    },
    onEnd: async (report) => void (reportPath !== undefined && (await publishReport(reportPath, [report]))),
  };
  const { failure, report } = await runTask(context, target, { ...flags, prompt });
  if (failure) throw failure;
  if (!hasStarted) throw new PatchlabError(report.error ?? report.status, report);
}

/** For the command's own terminal, which is on its way. */
const VIEWER_PATIENCE_MS = 5000;

async function holdTui(
  { app, interruption, release }: WorkerContext,
  { target, flags, isDetached }: SessionJob,
): Promise<void> {
  using ready = await openSandbox(app, target, flags, interruption);
  const { sandbox } = ready;
  const { timeoutMs } = flags.rules;
  await runTui(ready, {
    interruption,
    deadline: timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs),
    async onReady(terminal) {
      release(sandbox.id, eventsIntoLog(sandbox));
      // The tool asks its terminal what it can do, and a real one answers best.
      if (!isDetached) await Promise.race([terminal.attached, delay(VIEWER_PATIENCE_MS, undefined, { ref: false })]);
    },
  });
}
