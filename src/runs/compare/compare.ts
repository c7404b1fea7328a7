// One task for several candidates, each in a sandbox of its own.

import type { App } from "../../sandbox/app.ts";
import { createSandbox } from "../../sandbox/create.ts";
import { baselinesOf } from "../../sandbox/provision/baselines.ts";
import type { ReadySandbox } from "../../sandbox/session/request.ts";
import type { SandboxSpec } from "../../sandbox/spec/spec.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { ModelUnavailableError } from "../../tools/tool.ts";
import type { Report } from "../report/report.ts";
import { reportOfFailure } from "../report/report.ts";
import type { Candidate, RunRequest } from "../request.ts";
import { budgetFor, preparationSignal, sessionRequestFor } from "../request.ts";
import type { RunContext, RunOutcome } from "../run.ts";
import { runTask } from "../run.ts";
import { byRank } from "./ranking.ts";

export interface CompareContext {
  readonly app: App;
  readonly interruption: AbortSignal;
  /** How many candidates work at a time. */
  readonly jobs: number;
  /** Called when a candidate's turn comes. */
  watch(candidateIndex: number): CandidateWatcher;
}

export interface CandidateWatcher {
  readonly events: Events;
  finish(report: Report): void;
}

type Entrant = { readonly candidate: Candidate } & ({ readonly ready: ReadySandbox } | { readonly failure: unknown });

/** Returns the candidates' outcomes, the best first. */
export async function compare(context: CompareContext, spec: SandboxSpec, request: RunRequest): Promise<RunOutcome[]> {
  const queue = (await createSandboxes(context, spec, request)).entries();
  const outcomes: RunOutcome[] = [];
  const work = async (): Promise<void> => {
    for (const [index, entrant] of queue) {
      const { events, finish } = context.watch(index);
      const outcome = await runEntrant(
        { app: context.app, interruption: context.interruption, events },
        request,
        entrant,
      );
      finish(outcome.report);
      outcomes[index] = outcome;
    }
  };
  await Promise.all(Array.from({ length: context.jobs }, work));

  const refusal = outcomes[0]?.failure;
  if (refusal instanceof UsageError && outcomes.every(({ sandbox }) => !sandbox)) throw refusal;
  return outcomes.toSorted((a, b) => byRank(a.report, b.report));
}

/** One after another, so that the image is built once and questions to the user do not overlap. */
async function createSandboxes(context: CompareContext, spec: SandboxSpec, request: RunRequest): Promise<Entrant[]> {
  const { app, interruption } = context;
  const entrants: Entrant[] = [];
  let fromFirst: SandboxSpec | undefined;
  for (const candidate of request.candidates) {
    try {
      interruption.throwIfAborted();
      const signal = preparationSignal(request.rules, interruption);
      const ready = await createSandbox(
        app,
        fromFirst ?? spec,
        sessionRequestFor(request, candidate, budgetFor(request)),
        signal,
      );
      fromFirst ??= { ...spec, baselines: baselinesOf(ready.sandbox), forceRebuild: false };
      entrants.push({ candidate, ready });
    } catch (failure) {
      if (!fromFirst && !(failure instanceof ModelUnavailableError)) throw failure;
      app.events.warn(`${candidate.name} cannot start: ${messageOf(failure)}`);
      entrants.push({ candidate, failure });
    }
  }
  return entrants;
}

/** Never rejects, so that no candidate disturbs another. */
async function runEntrant(context: RunContext, request: RunRequest, entrant: Entrant): Promise<RunOutcome> {
  const candidate = entrant.candidate.name ?? null;
  const failed = (failure: unknown): RunOutcome => ({ failure, report: { ...reportOfFailure(failure), candidate } });
  if ("failure" in entrant) return failed(entrant.failure);

  const own = { ...request, candidates: [entrant.candidate], rivals: request.candidates };
  const outcome = await runTask(context, { kind: "created", ready: entrant.ready }, own).catch(failed);
  return { ...outcome, report: { ...outcome.report, candidate } };
}
