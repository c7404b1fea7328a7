// One task for several candidates, each in a sandbox of its own.

import { Board } from "../../cli/output/board.ts";
import { log } from "../../cli/output/log.ts";
import type { OpenRequest } from "../../sandbox/resume.ts";
import type { ReadySandbox } from "../../sandbox/session/session.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { reportOfFailure } from "../report/report.ts";
import { type Candidate, isAboutModel, type Narrator, type Plan, requestFor } from "../request.ts";
import { type Outcome, Run } from "../run.ts";
import { byRank } from "./ranking.ts";

export type Create = (request: OpenRequest, sameBaselineAs: Sandbox | undefined) => Promise<ReadySandbox>;

type Entrant = { readonly candidate: Candidate } & ({ readonly ready: ReadySandbox } | { readonly failure: unknown });

/** Runs at most `jobs` candidates at a time, and returns their outcomes, the best first. */
export async function compare(plan: Plan, jobs: number, create: Create): Promise<Outcome[]> {
  const entrants = await enter(plan, create);
  using board = new Board(plan.candidates.map(({ name }) => name ?? ""));
  const outcomes: Outcome[] = [];
  const queue = entrants.entries();
  const work = async (): Promise<void> => {
    for (const [index, entrant] of queue) {
      const line = board.start(index);
      const outcome = await race(plan, entrant, line);
      line.finish(outcome.report);
      outcomes[index] = outcome;
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));

  const refusal = outcomes[0]?.failure;
  if (refusal instanceof UsageError && outcomes.every(({ sandbox }) => !sandbox)) throw refusal;
  return outcomes.toSorted((a, b) => byRank(a.report, b.report));
}

/** One after another, so that the image is built once and questions to the user do not overlap. */
async function enter(plan: Plan, create: Create): Promise<Entrant[]> {
  const entrants: Entrant[] = [];
  let first: Sandbox | undefined;
  for (const candidate of plan.candidates) {
    try {
      plan.signal.throwIfAborted();
      const ready = await create(requestFor(plan, candidate), first);
      first ??= ready.sandbox;
      entrants.push({ candidate, ready });
    } catch (failure) {
      if (!first && !isAboutModel(failure, candidate)) throw failure;
      log.warn(`${candidate.name} cannot start: ${messageOf(failure)}`);
      entrants.push({ candidate, failure });
    }
  }
  return entrants;
}

/** Never rejects, so that no candidate disturbs another. */
async function race(plan: Plan, entrant: Entrant, narrator: Narrator): Promise<Outcome> {
  const candidate = entrant.candidate.name ?? null;
  const failed = (failure: unknown): Outcome => ({ failure, report: { ...reportOfFailure(failure), candidate } });
  if ("failure" in entrant) return failed(entrant.failure);

  const own = { ...plan, candidates: [entrant.candidate], rivals: plan.candidates };
  const opener = { isNew: true, open: async () => entrant.ready };
  const outcome = await new Run(own, opener, narrator).finish().catch(failed);
  return { ...outcome, report: { ...outcome.report, candidate } };
}
