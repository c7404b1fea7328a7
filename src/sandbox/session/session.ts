import { ExitCode } from "../../support/errors.ts";
import type { PseudoTerminal } from "../../support/process.ts";
import type { TurnEvent, TurnRequest } from "../../tools/turn.ts";
import { SessionLog } from "../log/write.ts";
import { liftCap } from "../meter/caps.ts";
import type { Sandbox } from "../state/sandbox.ts";
import type { Outcome, SessionRecord } from "../state/session-record.ts";
import { closeSession, UncollectedError } from "./close.ts";
import { guardAgainstOurDeath } from "./orphan-guard.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";
import { ProgressFile } from "./progress.ts";
import type { ReadySandbox } from "./request.ts";
import { keepSafeMeanwhile } from "./safekeeping.ts";

/** The tool at work in its container. */
export interface ActiveSession {
  /** Aborted by Ctrl-C or the timeout. Start nothing more after that. */
  readonly signal: AbortSignal;
  readonly log: SessionLog;
  readonly progress: ProgressFile;
  turn(request: TurnRequest): AsyncIterable<TurnEvent>;
  /** Ends the turn that is `running`, and waits for it, once `signal` aborts. The session goes on. */
  supervise<T>(running: Promise<T>, signal: AbortSignal): Promise<T>;
  interactiveCommand(): Promise<string[]>;
  /** Returns the program's exit code. */
  attach(argv: readonly string[], terminal: PseudoTerminal): Promise<number>;
}

export interface SessionOptions extends Pick<SessionRecord, "task" | "escalated"> {
  /** Aborts when the time is up. */
  readonly deadline?: AbortSignal;
  readonly interruption: AbortSignal;
  readonly hasCap?: boolean;
}

export type SessionEnding = Outcome & Pick<SessionRecord, "status">;

/** Lets `work` drive the tool, then collects, however it ends. */
export async function runSession(
  { sandbox, tool, session }: ReadySandbox,
  options: SessionOptions,
  work: (session: ActiveSession) => Promise<number>,
): Promise<SessionEnding> {
  const { deadline, interruption } = options;
  const processes = ProcessGroup.of(sandbox, AGENT_MARK);
  if (!options.hasCap || !session.needs.isMetered) await liftCap(sandbox, processes);
  await recordStart(sandbox, options);
  const signal = AbortSignal.any([interruption, ...(deadline ? [deadline] : [])]);
  using _guard = guardAgainstOurDeath(sandbox);
  const log = new SessionLog(sandbox);
  const progress = new ProgressFile(sandbox);
  log.add({ kind: "started", formatVersion: 1, tool: tool.name });
  const active: ActiveSession = {
    signal,
    log,
    progress,
    async *turn(request) {
      log.add({ kind: "prompt", text: request.prompt });
      for await (const event of session.turn(processes, request)) {
        log.addTurnEvent(event);
        if (event.kind === "usage") progress.addUsage(event);
        yield event;
      }
    },
    supervise: (running, stop) => processes.supervise(running, stop),
    interactiveCommand: () => session.interactiveCommand(processes),
    attach: (argv, terminal) => processes.attach(argv, terminal),
  };

  const keeper = keepSafeMeanwhile(sandbox, tool);
  const [outcome] = await Promise.allSettled([processes.supervise(work(active), signal)]);
  await keeper[Symbol.asyncDispose]();
  const ending = endingOf(outcome.status === "fulfilled" ? outcome.value : ExitCode.failed, interruption, signal);
  try {
    // After a crash or a lost connection to the engine, parts of the agent may still be writing.
    if (ending.status === "failed") await processes.stop();
    await progress.stored;
    using locked = await sandbox.lock();
    await closeSession(locked, tool, ending);
  } catch (cause) {
    throw new UncollectedError(sandbox, cause);
  }
  if (outcome.status === "rejected" && ending.status === "failed") throw outcome.reason;
  return ending;
}

/** Says how the run or the TUI has ended, which `list` shows and `wait` exits with. */
export async function recordOutcome(sandbox: Sandbox, outcome: Outcome): Promise<void> {
  using locked = await sandbox.lock();
  const { sessions } = locked.record;
  const session = sessions.at(-1);
  if (!session) return;
  await locked.update({ sessions: sessions.with(-1, { ...session, outcome }) });
}

async function recordStart(sandbox: Sandbox, { task, escalated }: SessionOptions): Promise<void> {
  using locked = await sandbox.lock();
  const { sessions, repositories } = locked.record;
  const session: SessionRecord = {
    number: sessions.length + 1,
    startedAt: new Date().toISOString(),
    status: "running",
    task,
    escalated,
    startedFrom: repositories.map(({ work: { tip, innerTip } }) => ({ tip, innerTip })),
  };
  await locked.update({ sessions: [...sessions, session] });
}

function endingOf(exitCode: number, interruption: AbortSignal, stop: AbortSignal): SessionEnding {
  if (interruption.aborted) return { status: "interrupted", exitCode: ExitCode.interrupted };
  if (stop.aborted) return { status: "timed out", exitCode: ExitCode.timedOut };
  return { status: exitCode === 0 ? "completed" : "failed", exitCode };
}
