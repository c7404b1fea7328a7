// Many runs from one baseline, a few at a time. A container is made when its turn comes, and stopped when it ends.

import { CancelledError, ExitCode, PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { reportOfFailure } from "../report/report.ts";
import type { RunContext, RunOutcome } from "../run.ts";
import { runTask } from "../run.ts";
import { InteractionMemory } from "./interaction-memory.ts";
import type { PreparedTasks } from "./prepare.ts";
import { prepareTasks } from "./prepare.ts";
import type { BatchContext, BatchTask } from "./task.ts";
import { targetOf } from "./task.ts";

/** A single refusal may be of that task's content. */
const REFUSALS_OF_A_DEAD_KEY = 2;

/** Returns the outcomes in the order of the tasks. */
export async function runBatch(context: BatchContext, tasks: readonly BatchTask[]): Promise<RunOutcome[]> {
  const memory = new InteractionMemory(context.app);
  await using prepared = await prepareTasks({ ...context, app: memory.asking() }, tasks);
  context.onReady?.();

  const batch = new Batch(context, memory, prepared);
  const running = new Set<Promise<unknown>>();
  const outcomes: Promise<RunOutcome>[] = [];
  for (const task of tasks) {
    while (running.size >= (context.throttle?.limit ?? context.jobs)) await Promise.race(running);
    await context.throttle?.pause(context.interruption);
    const outcome = batch.take(task).finally(() => running.delete(outcome));
    running.add(outcome);
    outcomes.push(outcome);
  }
  return await Promise.all(outcomes);
}

class Batch {
  /** By candidate, in a row. */
  private readonly keyRefusals = new Map<string, number>();

  constructor(
    private readonly context: BatchContext,
    private readonly memory: InteractionMemory,
    private readonly prepared: PreparedTasks,
  ) {}

  /** Never rejects, so that no task disturbs another. */
  async take(task: BatchTask): Promise<RunOutcome> {
    const watcher = this.context.watch(task);
    const outcome = await this.attempt(task, watcher.events).catch((failure) => unstarted(task, failure));
    watcher.finish(outcome.report);
    return outcome;
  }

  private async attempt(task: BatchTask, events: Events): Promise<RunOutcome> {
    const { interruption, sharedBudget, throttle, run } = this.context;
    const provider = providerOf(task);
    const obstacle = this.findObstacle(provider) ?? this.prepared.failureOf(task);
    if (obstacle) return unstarted(task, obstacle);

    const app = this.memory.replaying(events);
    const context: RunContext = { app, events, interruption, sharedBudget, throttle, stopsContainer: true };
    const own = this.prepared.withBaseline(task);
    const outcome = await (run ? run(context, own) : runTask(context, targetOf(own), own.request));
    const isRefused = outcome.rejection?.kind === "key-refused";
    this.keyRefusals.set(provider, isRefused ? (this.keyRefusals.get(provider) ?? 0) + 1 : 0);
    return outcome;
  }

  private findObstacle(provider: string): Error | undefined {
    const { interruption, sharedBudget, throttle } = this.context;
    if (interruption.aborted) return new CancelledError();
    if (sharedBudget?.isSpent) {
      const problem = `Not started: the batch has reached ${sharedBudget.describeCap()}`;
      return new PatchlabError(problem, { exitCode: ExitCode.budgetSpent });
    }
    if (throttle?.hasGivenUp) return new PatchlabError("Not started: the provider has limited the rate for an hour");
    if ((this.keyRefusals.get(provider) ?? 0) < REFUSALS_OF_A_DEAD_KEY) return undefined;
    return new PatchlabError("Not started: the provider refuses the key");
  }
}

/** Of the candidate that a task depends on last. */
function providerOf({ spec, request }: BatchTask): string {
  const { tool = spec.tool, model } = request.candidates.at(-1) ?? {};
  return JSON.stringify([tool.name, model]);
}

function unstarted({ id, spec }: BatchTask, failure: unknown): RunOutcome {
  return { failure, report: { ...reportOfFailure(failure), id: id ?? null, name: spec.name ?? null } };
}
