import type { BatchRequest } from "../../runs/batch/named-batch.ts";
import { batchRows } from "../../runs/batch/wording.ts";
import { publishBatch, requireWritable, withReport } from "../../runs/report/publish.ts";
import type { App } from "../../sandbox/app.ts";
import { ExitCode, UsageError } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { formatTable } from "../../support/text.ts";
import { BATCH_FLAGS, readBatchFlags } from "../batch/flags.ts";
import { runBatchJob } from "../batch/job.ts";
import { appCommand } from "../command.ts";
import { Board } from "../output/board.ts";
import { log, print, printJson } from "../output/log.ts";
import { warnOfEach } from "../output/outcomes.ts";
import type { BatchJob } from "../worker/protocol.ts";
import { startWorker } from "../worker/start.ts";

export default appCommand({
  description: "Run many tasks from one baseline, a few at a time. Run it again, and it carries on",
  examples: [
    'patchlab batch tasks/*.md --verify "npm test" --protect "test/**" --jobs 8',
    "patchlab batch --each files.txt -p 'Migrate {} to TypeScript' --max-total-cost 20 --report batch.json -d",
  ],
  args: BATCH_FLAGS,
  run: (args, app) =>
    withReport(args.report, publishBatch, async (setReports) => {
      if (args.json && args.detach) throw new UsageError("--json cannot be combined with --detach", "Use --report");
      if (args.html !== undefined) await requireWritable("--html", args.html);
      const request = await readBatchFlags(args, app);
      const job: BatchJob = { kind: "batch", request, reportPath: args.report, pagePath: args.html };
      using interruption = catchInterruption();
      if (args.detach) {
        await startWorker(app, job, interruption.signal);
        setReports([]);
        return leave(request);
      }

      const { outcomes, summary, exitCode } = await runOnBoard(app, job, interruption.signal, () => setReports([]));
      const reports = outcomes.map(({ report }) => report);
      warnOfEach(outcomes, ({ name }) => name);
      if (args.json) printJson(reports);
      else print(`${formatTable(batchRows(reports))}\n\n${summary}`);
      if (exitCode !== ExitCode.done) log.info("The same command goes on with those that have not passed");
      return exitCode;
    }),
});

async function runOnBoard(
  app: App,
  job: BatchJob,
  interruption: AbortSignal,
  onReady: () => void,
): ReturnType<typeof runBatchJob> {
  using board = new Board(job.request.tasks.map(({ name }) => name));
  const begin = (count: number): void => {
    board.expect(count);
    onReady();
  };
  return await runBatchJob({ app, interruption, watch: (task) => board.watch(task), onReady: begin }, job);
}

function leave({ tasks }: BatchRequest): number {
  print(tasks.map(({ name }) => name).join("\n"));
  const steps = [
    ["Watch", "patchlab list --here --watch"],
    ["Wait", "patchlab wait --batch"],
    ["Stop", "patchlab stop --batch"],
  ];
  log.info(`\n${formatTable(steps)}`);
  return ExitCode.done;
}
