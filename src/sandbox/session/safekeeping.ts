// Where a container can be lost at any time, the work and the conversation are brought out while the agent goes on.

import { setTimeout } from "node:timers/promises";
import { messageOf } from "../../support/errors.ts";
import type { Tool } from "../../tools/tool.ts";
import { collectWork } from "../collect.ts";
import { findLostRepositories } from "../provision/wake.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { saveConversation } from "./close.ts";
import { returnLogins } from "./lent-logins.ts";

/** The pauses double, so that a short task is covered early and a long one is not slowed. */
const FIRST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 60_000;

/** Until the result is disposed of. */
export function keepSafeMeanwhile(sandbox: Sandbox, tool: Tool): AsyncDisposable {
  const stop = new AbortController();
  const ended = sandbox.engine.mayLoseContainers ? keepSafe(sandbox, tool, stop.signal) : undefined;
  return {
    async [Symbol.asyncDispose]() {
      stop.abort();
      await ended;
    },
  };
}

async function keepSafe(sandbox: Sandbox, tool: Tool, signal: AbortSignal): Promise<void> {
  let hasWarned = false;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      await setTimeout(pause, undefined, { signal });
      await keepOnce(sandbox, tool, signal);
    } catch (error) {
      if (signal.aborted) return;
      if (!hasWarned) sandbox.events.warn(`The work so far could not be collected: ${messageOf(error)}`);
      hasWarned = true;
    }
  }
}

/** Beside the running agent. */
export async function keepOnce(sandbox: Sandbox, tool: Tool, signal: AbortSignal): Promise<void> {
  // Repairs wait for the session's end, and a workspace that is missing must not pass for work.
  if ((await findLostRepositories(sandbox, signal))?.length !== 0) return;
  using locked = await sandbox.lock();
  await returnLogins(locked, tool);
  await collectWork(locked, { isAwake: true, commitsLeftovers: false });
  const session = locked.record.sessions.at(-1);
  if (session) await saveConversation(locked, tool, session);
}
