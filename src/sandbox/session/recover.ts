import { loadTool } from "../app.ts";
import { collectWork } from "../collect.ts";
import { mayBeInOrder, wakeContainer } from "../provision/wake.ts";
import { reachRepositories } from "../repositories.ts";
import type { LockedSandbox } from "../state/sandbox.ts";
import type { SessionRecord } from "../state/session-record.ts";
import { closeSession } from "./close.ts";
import { returnLogins } from "./lent-logins.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";

/**
 * Brings the branches up to date with the container, beside a running agent too.
 * A session whose patchlab was killed is stopped and closed on the way.
 */
export async function catchUp(sandbox: LockedSandbox): Promise<void> {
  await reachRepositories(sandbox);
  if (await isAsWeStoppedIt(sandbox))
    return collectWork(sandbox, { isAwake: false, isAsleep: true, commitsLeftovers: false });
  if (!cutOffSession(sandbox) && mayBeInOrder(sandbox)) {
    const [{ status }] = await Promise.allSettled([collectWork(sandbox, { isAwake: true, commitsLeftovers: false })]);
    if (status === "fulfilled") return returnLogins(sandbox);
  }
  const isAwake = (await wakeContainer(sandbox)) !== undefined;
  const session = cutOffSession(sandbox);
  if (!session && isAwake) await returnLogins(sandbox);
  if (!session) return collectWork(sandbox, { isAwake, commitsLeftovers: false });

  sandbox.events.info(`Session ${session.number} was cut off; stopping its agent and collecting its work`);
  if (isAwake) await ProcessGroup.of(sandbox, AGENT_MARK).stop();
  else sandbox.events.warn("The container is gone, and with it whatever that session had not yet handed over");
  await closeSession(sandbox, await loadTool(sandbox.app, sandbox.record.tool), { status: "interrupted" });
}

/** The session that the record has as running, if no patchlab runs it any more. */
export function cutOffSession(sandbox: LockedSandbox): SessionRecord | undefined {
  const session = sandbox.record.sessions.at(-1);
  return session?.status === "running" && !sandbox.isBusyElsewhere() ? session : undefined;
}

/** Then it holds nothing new, and can stay stopped. */
async function isAsWeStoppedIt({ record, container }: LockedSandbox): Promise<boolean> {
  const state = record.stoppedAfter === undefined ? undefined : await container.state();
  return state !== undefined && !state.isRunning && state.startedAt === record.stoppedAfter;
}
