// A run goes on when its container is lost, as when a pod is evicted or its node fails.

import { noteForAgent } from "../sandbox/session/notes.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { PatchlabError } from "../support/errors.ts";
import type { Verdict } from "./verdict.ts";
import { verdictOn } from "./verdict.ts";

/** More often than this, the task itself is the likely cause, as by filling the node's disk. */
const MOST_LOSSES = 3;
const NOTE =
  "The machine that you worked on was lost, and this is a new one. It has your files as they were up to a minute " +
  "before, so look at what is done already, and go on from there.";

/** Holds a candidate's session, and another in a new container whenever one ends with its container gone. */
export async function outlastingLosses(
  current: () => Sandbox | undefined,
  holdSession: () => Promise<Verdict>,
): Promise<Verdict> {
  for (let losses = 1; ; losses++) {
    const [outcome] = await Promise.allSettled([holdSession()]);
    const verdict = outcome.status === "fulfilled" ? outcome.value : verdictOn(outcome.reason);
    const sandbox = current();
    // Also after a success, since the last of the work may not have been collected.
    if (!sandbox || wasStopped(verdict) || !(await hasLostContainer(sandbox))) {
      if (outcome.status === "rejected") throw outcome.reason;
      return verdict;
    }
    if (losses === MOST_LOSSES) {
      throw new PatchlabError(`The container of sandbox ${sandbox.label} was lost ${losses} times`, {
        hints: ["The work that was collected is on its branch. Look for the cause among the engine's events"],
      });
    }
    sandbox.events.warn(`The container of sandbox ${sandbox.label} was lost; going on from the collected work`);
    using locked = await sandbox.lock();
    if (!locked.record.notes.includes(NOTE)) await noteForAgent(locked, NOTE);
  }
}

function wasStopped({ status, mayEscalate }: Verdict): boolean {
  return status === "interrupted" || status === "over budget" || (status === "timed out" && !mayEscalate);
}

/** One that could not be rebuilt is not lost: trying again would fail in the same way. */
async function hasLostContainer({ engine, container, record }: Sandbox): Promise<boolean> {
  if (!engine.mayLoseContainers || !record.isContainerFilled) return false;
  const [state] = await Promise.allSettled([container.wake()]);
  return state.status === "fulfilled" && state.value === undefined;
}
