// All that comes before a batch's first task: one baseline, every check and question, the images and one set-up.

import { Siblings } from "../../sandbox/siblings.ts";
import type { SandboxSpec } from "../../sandbox/spec/spec.ts";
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
  const fresh = tasks.flatMap((task) => (task.target.kind === "new" ? [{ task, spec: task.target.spec }] : []));
  await using stack = new AsyncDisposableStack();
  const siblings = fresh[0] && stack.use(await Siblings.takeBaseline(app, fresh[0].spec));
  const failures = new Map<BatchTask, unknown>();
  if (siblings) {
    const alike = Map.groupBy(fresh, ({ task, spec }) => JSON.stringify([spec.tool, task.request.candidates]));
    for (const group of alike.values()) {
      const failure = await rehearse(context, siblings, group[0]);
      if (failure) for (const { task } of group) failures.set(task, failure);
    }
    const ready = fresh.filter(({ task }) => !failures.has(task));
    for (const [first, ...others] of Map.groupBy(ready, ({ spec }) => spec.tool.name).values()) {
      if (first)
        await siblings.prepare(
          first.spec,
          others.length + 1,
          preparationSignal(first.task.request.rules, interruption),
        );
    }
  }
  interruption.throwIfAborted();
  const kept = stack.move();
  return {
    failureOf: (task) => failures.get(task),
    withBaseline: (task) =>
      siblings && task.target.kind === "new"
        ? { ...task, target: { ...task.target, spec: siblings.specFor(task.target.spec) } }
        : task,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

/** Returns the failure of a task that may fail alone. */
async function rehearse(
  { app, sharedBudget, toleratesUnready }: BatchContext,
  siblings: Siblings,
  one: { readonly task: BatchTask; readonly spec: SandboxSpec } | undefined,
): Promise<unknown> {
  if (!one) return undefined;
  const { label, request } = one.task;
  const budget = budgetFor(request, sharedBudget);
  const failures: unknown[] = [];
  for (const candidate of request.candidates) {
    const spec = { ...one.spec, tool: candidate.tool ?? one.spec.tool };
    await siblings.rehearse(spec, sessionRequestFor(request, candidate, budget)).catch((error) => {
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
