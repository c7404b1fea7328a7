import { log } from "../cli/output/log.ts";
import { messageOf } from "../support/errors.ts";
import type { Tool } from "../tools/tool.ts";
import { updateBranch } from "../workspace/collect.ts";
import { commitLeftovers, receiveWork } from "../workspace/transfer.ts";
import { afterSession } from "./network/status.ts";
import { wakeContainer } from "./provision/provision.ts";
import { recoverFromCheck } from "./session/checkpoint.ts";
import { reportMemoryKills } from "./session/oom.ts";
import { AGENT_MARK, ProcessGroup } from "./session/process-group.ts";
import type { SessionRecord } from "./state/record.ts";
import type { Sandbox, SandboxRepository } from "./state/sandbox.ts";

/** Brings the container's work onto the branches, and closes a session whose patchlab was killed. Take the lock first. */
export async function collect(sandbox: Sandbox): Promise<void> {
  sandbox.requireRepositories();
  const session = sandbox.record.sessions.at(-1);
  const isAwake = (await wakeContainer(sandbox)) !== undefined;
  if (session?.status !== "running" || sandbox.isBusyElsewhere()) return landAll(sandbox, isAwake, false);

  log.info(`Session ${session.number} was cut off; stopping its agent and collecting its work`);
  if (isAwake) await new ProcessGroup(sandbox.container, sandbox.workingFolder, AGENT_MARK).stop();
  else log.warn("The container is gone, and with it whatever that session had not yet handed over");
  const { loadTool } = await import("../adapters/registry.ts");
  await closeSession(sandbox, await loadTool(sandbox.record.tool), { status: "interrupted" });
}

/** Collects after the agent has stopped, and saves the conversation. Take the lock first. */
export async function closeSession(
  sandbox: Sandbox,
  tool: Tool,
  ending: Pick<SessionRecord, "status" | "exitCode">,
): Promise<void> {
  const session = sandbox.record.sessions.at(-1);
  if (!session) return;
  const isAwake = (await wakeContainer(sandbox)) !== undefined;
  if (isAwake && ending.status !== "completed")
    await recoverFromCheck(sandbox).catch((error) => log.warn(messageOf(error)));
  const [collected] = await Promise.allSettled([
    landAll(sandbox, isAwake, true),
    isAwake && saveConversation(sandbox, tool, session),
    isAwake && reportMemoryKills(sandbox),
    isAwake && afterSession(sandbox, tool).catch((error) => log.warn(messageOf(error))),
  ]);
  Object.assign(session, ending, { endedAt: new Date().toISOString() });
  await sandbox.save();
  if (collected.status === "rejected") throw collected.reason;
}

async function landAll(sandbox: Sandbox, isAwake: boolean, seal: boolean): Promise<void> {
  for (const member of sandbox.members) await land(sandbox, member, isAwake, seal);
}

async function land(sandbox: Sandbox, member: SandboxRepository, isAwake: boolean, seal: boolean): Promise<void> {
  const { repository, copy, record, refusedPatchPath } = member;
  const { baseline, scope, work: previous } = record;
  const withheld = [...record.withheld, ...record.copies];
  const received = isAwake
    ? await receiveWork(repository, copy, [baseline.innerCommit, previous.innerTip], leftoverMessage(sandbox))
    : { head: previous.innerTip, tip: previous.innerTip, leftInside: [] };
  const { id, fingerprints } = sandbox.record;
  record.work = await updateBranch(
    repository,
    { id, baseline, scope, withheld, previous, fingerprints, refusedPatchPath },
    received,
  );
  await sandbox.save();
  // A credential in uncommitted work can still be taken out, but not once it is committed.
  if (seal && record.work.leakedInto.length === 0) await commitLeftovers(copy, received);
}

function leftoverMessage({ id, record }: Sandbox): string {
  const session = record.sessions.at(-1);
  if (session?.status !== "running") return `Changes made in sandbox ${id}`;
  const origin = `session ${session.number} of sandbox ${id}`;
  return session.task ? `${session.task}\n\nLeft uncommitted in ${origin}.` : `Changes from ${origin}`;
}

async function saveConversation(
  { record, container, store }: Sandbox,
  tool: Tool,
  session: SessionRecord,
): Promise<void> {
  const request = {
    tarPath: store.path("tool-state.tar"),
    since: new Date(session.startedAt),
    fingerprints: record.fingerprints,
  };
  try {
    record.conversation = (await tool.saveState(container, request)) ?? record.conversation;
  } catch (error) {
    log.warn(`The conversation was not saved: ${messageOf(error)}`);
  }
}
