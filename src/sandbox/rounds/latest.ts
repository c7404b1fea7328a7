// A round is what one `create` or `resume` did: a session, or the several of a run that escalated.

import { PatchlabError } from "../../support/errors.ts";
import type { Sandbox, SandboxRepository } from "../state/sandbox.ts";
import type { SessionRecord } from "../state/session-record.ts";

export interface Round {
  readonly sessions: readonly number[];
  /** Such as `session 2 (Fix the test)`. */
  readonly title: string;
  /** For each repository. */
  readonly starts: NonNullable<SessionRecord["startedFrom"]>;
}

/** The latest that has not been undone. */
export function latestRound({ record, label }: Sandbox): Round {
  const standing = record.sessions.filter(({ number }) => !record.undone?.includes(number));
  const sessions = standing.slice(
    Math.max(
      0,
      standing.findLastIndex(({ escalated }) => !escalated),
    ),
  );
  const [first] = sessions;
  if (!first) {
    const problem = record.sessions.length > 0 ? "no session that has not been undone" : "had no session yet";
    throw new PatchlabError(`Sandbox ${label} has ${problem}`);
  }
  if (!first.startedFrom)
    throw new PatchlabError(`Session ${first.number} ran on an earlier patchlab, which did not note where it began`);
  const numbers = sessions.map(({ number }) => number);
  const name = numbers.length > 1 ? `sessions ${first.number} to ${numbers.at(-1)}` : `session ${first.number}`;
  return { sessions: numbers, title: first.task ? `${name} (${first.task})` : name, starts: first.startedFrom };
}

/** The commits on the host between which a round's changes lie. What a later update brought is not among them. */
export function roundRange(
  { record }: Sandbox,
  round: Round,
  { index, record: own }: SandboxRepository,
): [from: string, to: string] {
  const last = round.sessions.at(-1);
  const update = own.updates.find(({ afterSession }) => afterSession === last);
  const next = record.sessions.find(({ number }) => number - 1 === last)?.startedFrom?.[index];
  return [round.starts[index]?.tip ?? own.baseline.commit, (update ?? next ?? own.work).tip];
}
