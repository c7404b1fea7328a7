import { saveRenewedLogins } from "../../proxy/logins/unsaved.ts";
import { messageOf, PatchlabError } from "../../support/errors.ts";
import type { Tool } from "../../tools/tool.ts";
import { collectWork } from "../collect.ts";
import { SessionLog } from "../log/write.ts";
import { warnOfRefusals } from "../network/status.ts";
import { mayBeInOrder, wakeContainer } from "../provision/wake.ts";
import type { LockedSandbox, Sandbox } from "../state/sandbox.ts";
import type { SessionRecord } from "../state/session-record.ts";
import { recoverFromCheck } from "./checkpoint.ts";
import { returnLogins } from "./lent-logins.ts";
import { reportOomKills } from "./oom.ts";
import { readProgress } from "./progress.ts";

/** The branch does not show what the agent did, so nothing may be said about its changes. */
export class UncollectedError extends PatchlabError {
  constructor({ label, store }: Sandbox, cause: unknown) {
    const hints = cause instanceof PatchlabError ? cause.hints : [];
    super(`The work of sandbox ${label} could not be collected into ${store.folder}: ${messageOf(cause)}`, {
      hints: [...hints, `Keep its container, which has the work, and collect it later with: patchlab diff ${label}`],
      cause,
    });
  }
}

/** Once the agent has stopped: collects its work, and saves its conversation and any login that it has renewed. */
export async function closeSession(
  sandbox: LockedSandbox,
  tool: Tool,
  ending: Pick<SessionRecord, "status" | "exitCode">,
): Promise<void> {
  const { events } = sandbox;
  const session = sandbox.record.sessions.at(-1);
  if (!session) return;
  const warn = (error: unknown): void => events.warn(messageOf(error));
  const [{ isAwake, collected, saved }] = await Promise.all([
    bringOut(sandbox, tool, session, ending.status === "completed"),
    sandbox.record.isContainerFilled && reportOomKills(sandbox).catch(() => {}),
  ]);
  if (saved.status === "rejected") warnOfUnsaved(sandbox, saved.reason);
  await Promise.all([
    isAwake && warnOfRefusals(sandbox, session.startedAt, tool.needlessHosts).catch(warn),
    isAwake && returnLogins(sandbox, tool),
    saveRenewedLogins(events).catch(warn),
  ]);
  const { title, tokens, cost } = (await readProgress(sandbox)) ?? {};
  const ended = { ...session, ...ending, title, tokens, cost, endedAt: new Date().toISOString() };
  new SessionLog(sandbox).add({ kind: "ended", ...ending, tokens: tokens ?? null, cost: cost ?? null });
  // An agent that failed, or a TUI that was given no prompt, may never have seen its notes.
  const notes = tokens || (session.task && ending.status === "completed") ? [] : sandbox.record.notes;
  await sandbox.update({ sessions: sandbox.record.sessions.with(-1, ended), notes });
  if (collected.status === "rejected") throw collected.reason;
}

interface BroughtOut {
  readonly isAwake: boolean;
  readonly collected: PromiseSettledResult<void>;
  readonly saved: PromiseSettledResult<unknown>;
}

async function bringOut(
  sandbox: LockedSandbox,
  tool: Tool,
  session: SessionRecord,
  hasEndedWell: boolean,
): Promise<BroughtOut> {
  const attempt = async (isAwake: boolean): Promise<BroughtOut> => {
    const [collected, saved] = await Promise.allSettled([
      collectWork(sandbox, { isAwake, commitsLeftovers: true }),
      isAwake && storeConversation(sandbox, tool, session),
    ]);
    return { isAwake, collected, saved };
  };
  if (hasEndedWell && mayBeInOrder(sandbox)) {
    const first = await attempt(true);
    if (first.collected.status === "fulfilled" && first.saved.status === "fulfilled") return first;
  }
  const isAwake = (await wakeContainer(sandbox)) !== undefined;
  if (isAwake && !hasEndedWell) await recoverFromCheck(sandbox).catch((error) => sandbox.events.warn(messageOf(error)));
  return attempt(isAwake);
}

export function saveConversation(sandbox: LockedSandbox, tool: Tool, session: SessionRecord): Promise<void> {
  return storeConversation(sandbox, tool, session).catch((error) => warnOfUnsaved(sandbox, error));
}

async function storeConversation(sandbox: LockedSandbox, tool: Tool, session: SessionRecord): Promise<void> {
  const conversation = await tool.saveState(sandbox.container, {
    tarPath: sandbox.store.path("tool-state.tar"),
    since: new Date(session.startedAt),
    fingerprints: sandbox.record.fingerprints,
  });
  if (conversation) await sandbox.update({ conversation });
}

function warnOfUnsaved({ events }: Sandbox, error: unknown): void {
  events.warn(`The conversation was not saved: ${messageOf(error)}`);
}
