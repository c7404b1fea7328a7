import { guardTerminal } from "../../cli/output/full-screen.ts";
import { ExitCode } from "../../support/errors.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { Tool } from "../../tools/tool.ts";
import type { TurnEvent, TurnRequest } from "../../tools/turn.ts";
import { closeSession } from "../collect.ts";
import type { SessionRecord } from "../state/record.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";

/** A sandbox whose container is equipped, claimed for one session until it is disposed of. */
export interface ReadySandbox extends Disposable {
  readonly sandbox: Sandbox;
  readonly tool: Tool;
  readonly setup: ToolSession;
}

export interface Agent {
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

export type Ending = Required<Pick<SessionRecord, "status" | "exitCode">>;

/** Lets `work` drive the agent, then collects, however it ends. */
export async function runSession(
  { sandbox, tool, setup }: ReadySandbox,
  { task, deadline, interruption }: SessionOptions,
  work: (agent: Agent) => Promise<number>,
): Promise<Ending> {
  {
    using _held = await sandbox.lock();
    const { sessions } = sandbox.record;
    sessions.push({ number: sessions.length + 1, startedAt: new Date().toISOString(), status: "running", task });
    await sandbox.save();
  }
  const signal = AbortSignal.any([interruption, ...(deadline ? [deadline] : [])]);
  const workplace = new ProcessGroup(sandbox.container, sandbox.workingFolder, AGENT_MARK);
  const agent: Agent = {
    signal,
    turn: (request) => setup.turn(workplace, request),
    supervise: (running, stop) => workplace.supervise(running, stop),
    async interact() {
      const command = await setup.interactiveCommand(workplace);
      return guardTerminal(() => workplace.attach(command));
    },
  };

  const [outcome] = await Promise.allSettled([workplace.supervise(work(agent), signal)]);
  const ending = endingOf(outcome.status === "fulfilled" ? outcome.value : ExitCode.failed, interruption, signal);
  // After a crash or a lost `docker exec`, parts of the agent may still be writing.
  if (ending.status === "failed") await workplace.stop();
  using _held = await sandbox.lock();
  await closeSession(sandbox, tool, ending);
  if (outcome.status === "rejected" && ending.status === "failed") throw outcome.reason;
  return ending;
}

function endingOf(exitCode: number, interruption: AbortSignal, stop: AbortSignal): Ending {
  if (interruption.aborted) return { status: "interrupted", exitCode: ExitCode.interrupted };
  if (stop.aborted) return { status: "timed out", exitCode: ExitCode.timedOut };
  return { status: exitCode === 0 ? "completed" : "failed", exitCode };
}
