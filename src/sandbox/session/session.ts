import { ExitCode } from "../../support/errors.ts";
import type { TurnEvent, TurnRequest } from "../../tools/turn.ts";
import type { Sandbox } from "../state/sandbox.ts";
import type { SessionRecord } from "../state/session-record.ts";
import { closeSession, UncollectedError } from "./close.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";
import type { ReadySandbox } from "./request.ts";

/** The tool at work in its container. */
export interface ActiveSession {
  /** Aborted by Ctrl-C or the timeout. Start nothing more after that. */
  readonly signal: AbortSignal;
  turn(request: TurnRequest): AsyncIterable<TurnEvent>;
  /** Ends the turn that is `running`, and waits for it, once `signal` aborts. The session goes on. */
  supervise<T>(running: Promise<T>, signal: AbortSignal): Promise<T>;
  /** Hands the terminal to the tool, and returns its exit code. */
  interact(): Promise<number>;
}

export interface SessionOptions {
  readonly task?: string;
  /** Aborts when the time is up. */
  readonly deadline?: AbortSignal;
  readonly interruption: AbortSignal;
}

export type SessionEnding = Required<Pick<SessionRecord, "status" | "exitCode">>;

/** Lets `work` drive the tool, then collects, however it ends. */
export async function runSession(
  { sandbox, tool, session }: ReadySandbox,
  { task, deadline, interruption }: SessionOptions,
  work: (session: ActiveSession) => Promise<number>,
): Promise<SessionEnding> {
  await recordStart(sandbox, task);
  const signal = AbortSignal.any([interruption, ...(deadline ? [deadline] : [])]);
  const processes = ProcessGroup.of(sandbox, AGENT_MARK);
  const active: ActiveSession = {
    signal,
    turn: (request) => session.turn(processes, request),
    supervise: (running, stop) => processes.supervise(running, stop),
    interact: async () => processes.attach(await session.interactiveCommand(processes)),
  };

  const [outcome] = await Promise.allSettled([processes.supervise(work(active), signal)]);
  const ending = endingOf(outcome.status === "fulfilled" ? outcome.value : ExitCode.failed, interruption, signal);
  try {
    // After a crash or a lost connection to the engine, parts of the agent may still be writing.
    if (ending.status === "failed") await processes.stop();
    using locked = await sandbox.lock();
    await closeSession(locked, tool, ending);
  } catch (cause) {
    throw new UncollectedError(sandbox, cause);
  }
  if (outcome.status === "rejected" && ending.status === "failed") throw outcome.reason;
  return ending;
}

async function recordStart(sandbox: Sandbox, task: string | undefined): Promise<void> {
  using locked = await sandbox.lock();
  const { sessions, repositories } = locked.record;
  const session: SessionRecord = {
    number: sessions.length + 1,
    startedAt: new Date().toISOString(),
    status: "running",
    task,
    startedFrom: repositories.map(({ work: { tip, innerTip } }) => ({ tip, innerTip })),
  };
  await locked.update({ sessions: [...sessions, session] });
}

function endingOf(exitCode: number, interruption: AbortSignal, stop: AbortSignal): SessionEnding {
  if (interruption.aborted) return { status: "interrupted", exitCode: ExitCode.interrupted };
  if (stop.aborted) return { status: "timed out", exitCode: ExitCode.timedOut };
  return { status: exitCode === 0 ? "completed" : "failed", exitCode };
}
