// All that comes before a batch's first task: one baseline, every check and question, the images and one set-up.

import { Siblings } from "../../sandbox/siblings.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { ModelUnavailableError } from "../../tools/tool.ts";
import { budgetFor, preparationSignal, sessionRequestFor } from "../request.ts";
import type { BatchContext, BatchTask } from "./task.ts";

export interface PreparedTasks extends AsyncDisposable {
  /** Why it cannot start. */
  failureOf(task: BatchTask): unknown;
  withBaseline(task: BatchTask): BatchTask;
}

export async function prepareTasks(context: BatchContext, tasks: readonly BatchTask[]): Promise<PreparedTasks> {
  const { app, interruption } = context;
  await using stack = new AsyncDisposableStack();
  const siblings = tasks[0] && stack.use(await Siblings.takeBaseline(app, tasks[0].spec));
  const failures = new Map<BatchTask, unknown>();
  const alike = Map.groupBy(tasks, ({ spec, request }) => JSON.stringify([spec.tool, request.candidates]));
  for (const group of alike.values()) {
    const failure = siblings && group[0] && (await rehearse(context, siblings, group[0]));
    if (failure) for (const task of group) failures.set(task, failure);
  }

  const toCreate = tasks.filter((task) => task.id === undefined && !failures.has(task));
  for (const [first, ...others] of Map.groupBy(toCreate, ({ spec }) => spec.tool.name).values())
    if (first)
      await siblings?.prepare(first.spec, others.length + 1, preparationSignal(first.request.rules, interruption));
  interruption.throwIfAborted();
  const kept = stack.move();
  return {
    failureOf: (task) => failures.get(task),
    withBaseline: (task) => ({ ...task, spec: siblings?.specFor(task.spec) ?? task.spec }),
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

/** Returns the failure of a task that may fail alone. */
async function rehearse(
  { app, sharedBudget, toleratesUnready }: BatchContext,
  siblings: Siblings,
  { label, spec, request }: BatchTask,
): Promise<unknown> {
  const budget = budgetFor(request, sharedBudget);
  const failures: unknown[] = [];
  for (const candidate of request.candidates) {
    const own = { ...spec, tool: candidate.tool ?? spec.tool };
    await siblings.rehearse(own, sessionRequestFor(request, candidate, budget)).catch((error) => {
      const mayBePassedOver =
        error instanceof ModelUnavailableError || (toleratesUnready && !(error instanceof UsageError));
      if (!mayBePassedOver) throw error;
      failures.push(error);
    });
  }
  // An escalation gets past a model that is down, as long as it has another.
  if (failures.length < request.candidates.length) return undefined;
  if (!toleratesUnready) throw failures[0];
  app.events.warn(`${label} cannot start: ${messageOf(failures[0])}`);
  return failures[0];
}
