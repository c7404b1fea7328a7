// A batch of named tasks, which can be killed and run again.

import { StopRequests } from "../../sandbox/session/stop-request.ts";
import type { CreateOptions } from "../../sandbox/spec/resolve.ts";
import { ExitCode } from "../../support/errors.ts";
import { plural } from "../../support/text.ts";
import type { Caps } from "../budget.ts";
import { Budget } from "../budget.ts";
import type { Report } from "../report/report.ts";
import type { RunOutcome } from "../run.ts";
import { runBatch } from "./batch.ts";
import type { NamedTask } from "./carry-on.ts";
import { findStandings, runJournalled } from "./carry-on.ts";
import type { BatchEnding } from "./journal.ts";
import { Journal } from "./journal.ts";
import { planTasks } from "./plan.ts";
import type { BatchContext } from "./task.ts";
import { Throttle } from "./throttle.ts";
import { ToolSpecs } from "./tool-specs.ts";
import { describeBatch } from "./wording.ts";

/** Plain data, so that it can go to a worker. */
export interface BatchRequest {
  readonly options: CreateOptions;
  readonly tasks: readonly NamedTask[];
  readonly jobs: number;
  readonly totalCaps: Caps;
  readonly forgetsGone: boolean;
}

export interface NamedBatchContext extends Pick<BatchContext, "app" | "interruption" | "watch"> {
  /** Called once all is checked, with the number of tasks that are left to do. */
  onReady(count: number): void;
  /** Called whenever a task has ended, with the reports so far. */
  onProgress(reports: readonly Report[]): void;
  /** Called while the batch still counts as running. */
  onEnd(outcomes: readonly RunOutcome[]): Promise<void>;
}

const CUT_OFF: BatchEnding = {
  exitCode: ExitCode.interrupted,
  summary: "The batch was cut off, or could not start. The same command carries on",
};

export async function runNamedBatch(context: NamedBatchContext, request: BatchRequest): Promise<BatchEnding> {
  const { app } = context;
  const { jobs, totalCaps } = request;
  const specs = await ToolSpecs.resolve(app, request.options);
  const gitFolder = specs.usual.repositories[0]?.gitFolder ?? "";
  const journal = new Journal(gitFolder);
  using _claim = await journal.claim();
  await journal.writeEnding(CUT_OFF);
  using stops = new StopRequests(context.interruption);
  stops.watch(journal.stoppable);

  const standings = await findStandings(app, journal, { ...request, gitFolder });
  const outcomes = new Map<string, RunOutcome>();
  const sharedBudget = Budget.shared(totalCaps);
  for (const { task, report, sandbox, spent } of standings) {
    sharedBudget.add(spent);
    if (report) outcomes.set(task.name, { report, sandbox });
  }
  if (outcomes.size > 0) app.events.info(describePassed([...outcomes.values()]));
  const inOrder = (): RunOutcome[] => standings.flatMap(({ task }) => outcomes.get(task.name) ?? []);
  const open = new Map(standings.filter(({ report }) => !report).map((one) => [one.task.name, one]));
  const tasks = await planTasks(app, specs, [...open.values()]);

  const batch: BatchContext = {
    app,
    jobs,
    sharedBudget,
    interruption: stops.signal,
    throttle: new Throttle(jobs),
    onReady: () => context.onReady(tasks.length),
    watch: context.watch,
    async run(runContext, task) {
      const standing = open.get(task.label);
      if (!standing) throw new Error(`There is no task ${task.label}`);
      const outcome = await runJournalled(journal, standing, runContext, task);
      outcomes.set(task.label, outcome);
      context.onProgress(inOrder().map(({ report }) => report));
      return outcome;
    },
  };
  for (const [index, outcome] of (await runBatch(batch, tasks)).entries())
    outcomes.set(tasks[index]?.label ?? "", outcome);

  const reports = inOrder().map(({ report }) => report);
  const exitCode = stops.signal.aborted ? ExitCode.interrupted : exitCodeOf(reports);
  const ending = { exitCode, summary: describeBatch(reports, sharedBudget.spent) };
  await journal.writeEnding(ending);
  await context.onEnd(inOrder());
  return ending;
}

function describePassed(passed: readonly RunOutcome[]): string {
  const hint = passed.some(({ sandbox }) => !sandbox) ? " (--again repeats those whose sandbox is gone)" : "";
  return `${plural(passed.length, "task")} passed earlier, and will not be repeated${hint}`;
}

function exitCodeOf(reports: readonly Report[]): number {
  if (reports.some(({ status }) => status === "over budget")) return ExitCode.budgetSpent;
  return reports.every(({ exitCode }) => exitCode === 0) ? ExitCode.done : ExitCode.verificationFailed;
}
