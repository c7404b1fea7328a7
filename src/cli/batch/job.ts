// Runs a batch, in the command itself or in a worker, and writes the files that were asked for.

import type { BatchEnding } from "../../runs/batch/journal.ts";
import type { NamedBatchContext } from "../../runs/batch/named-batch.ts";
import { runNamedBatch } from "../../runs/batch/named-batch.ts";
import { BatchReportFile } from "../../runs/batch/report-file.ts";
import type { TaskWatcher } from "../../runs/batch/task.ts";
import { batchPage } from "../../runs/page/of-runs.ts";
import { writePage } from "../../runs/page/page.ts";
import type { RunOutcome } from "../../runs/run.ts";
import { NO_EVENTS } from "../../support/events.ts";
import type { BatchJob } from "../worker/protocol.ts";
import type { WorkerContext } from "../worker/serve.ts";

type Watching = Pick<NamedBatchContext, "app" | "interruption" | "watch" | "onReady">;

export async function runBatchJob(
  context: Watching,
  { request, reportPath, pagePath }: BatchJob,
): Promise<BatchEnding & { readonly outcomes: readonly RunOutcome[] }> {
  const reportFile = reportPath === undefined ? undefined : new BatchReportFile(reportPath, context.app.events);
  let outcomes: readonly RunOutcome[] = [];
  const ending = await runNamedBatch(
    {
      ...context,
      onProgress: (reports) => reportFile?.update(reports),
      async onEnd(all) {
        outcomes = all;
        await reportFile?.publish(all.map(({ report }) => report));
        if (pagePath !== undefined) await writePage(pagePath, batchPage(all));
      },
    },
    request,
  );
  return { ...ending, outcomes };
}

export async function runDetachedBatch({ app, interruption, release }: WorkerContext, job: BatchJob): Promise<void> {
  // Each task's log has its progress.
  const watch = (): TaskWatcher => ({ events: NO_EVENTS, finish() {} });
  await runBatchJob({ app, interruption, watch, onReady: () => release("", NO_EVENTS) }, job);
}
