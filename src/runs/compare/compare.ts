// One task for several candidates: a batch, and a ranking.

import type { CreateOptions } from "../../sandbox/spec/resolve.ts";
import { UsageError } from "../../support/errors.ts";
import { runBatch } from "../batch/batch.ts";
import type { BatchContext, BatchTask } from "../batch/task.ts";
import { ToolSpecs } from "../batch/tool-specs.ts";
import type { RunRequest } from "../request.ts";
import type { RunOutcome } from "../run.ts";
import { byRank } from "./ranking.ts";

export type CompareContext = Pick<BatchContext, "app" | "interruption" | "jobs" | "watch">;

/** Returns the candidates' outcomes, the best first. */
export async function compare(
  context: CompareContext,
  options: CreateOptions,
  request: RunRequest,
): Promise<RunOutcome[]> {
  const specs = await ToolSpecs.resolve(context.app, options);
  const tasks: BatchTask[] = [];
  for (const candidate of request.candidates) {
    const spec = await specs.of(candidate.toolName);
    const own = { ...request, candidates: [candidate], rivals: request.candidates };
    tasks.push({ label: candidate.name ?? "", spec, request: own });
  }
  const outcomes = await runBatch({ ...context, toleratesUnready: true }, tasks);

  const refusal = outcomes[0]?.failure;
  if (refusal instanceof UsageError && outcomes.every(({ sandbox }) => !sandbox)) throw refusal;
  return outcomes
    .map((outcome, index) => ({ ...outcome, report: { ...outcome.report, candidate: tasks[index]?.label ?? null } }))
    .toSorted((a, b) => byRank(a.report, b.report));
}
