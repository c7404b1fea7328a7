import type { Container, MarkedProcesses } from "../../engine/container.ts";
import type { Child, PseudoTerminal, RunOptions, RunResult } from "../../support/process.ts";
import { shellScript, UntrustedRunner } from "../../support/runner.ts";
import { trace } from "../../support/trace.ts";
import type { Sandbox } from "../state/sandbox.ts";
import enterScript from "./enter.sh" with { type: "text" };

/** The mark of the agent's processes. A sandbox has one session at a time. */
export const AGENT_MARK = "agent";
const STOP_AGAIN_MS = 500;
/** A program that was only starting escapes the first round. */
const ROUNDS = 2;
/** For all rounds together. */
const LONGEST_STOP_MS = 5000;
const LAST_OUTPUT_MS = 1000;

/** Programs that start in one folder with the session's variables, and that can be stopped together. */
export class ProcessGroup extends UntrustedRunner {
  private readonly processes: MarkedProcesses;
  /** The programs that we have started, and whose end the engine has not yet reported. */
  private readonly running = new Set<Promise<number>>();
  private connections = new AbortController();

  constructor(
    private readonly container: Container,
    private readonly folder: string,
    private readonly mark: string,
  ) {
    super();
    this.processes = container.markedProcesses(mark);
  }

  /** In the agent's working folder. */
  static of({ container, record }: Sandbox, mark: string): ProcessGroup {
    return new ProcessGroup(container, record.plan.workingFolder, mark);
  }

  start(argv: readonly string[], options: RunOptions = {}): Child {
    const signal = AbortSignal.any([this.connections.signal, ...(options.signal ? [options.signal] : [])]);
    const child = this.processes.start(shellScript(enterScript, this.folder, ...argv), { ...options, signal });
    void this.track(child.exited);
    return child;
  }

  attach(argv: readonly string[], terminal?: PseudoTerminal): Promise<number> {
    const entered = shellScript(enterScript, this.folder, ...argv);
    return this.track(this.processes.attach(entered, this.connections.signal, terminal));
  }

  /** A signal, then a kill, and then the engine ends every process. Each step has a time limit. */
  async stop(): Promise<void> {
    if (await this.stopFromInside()) return;
    try {
      trace(`The processes marked ${this.mark} do not stop`);
      // A command of the user's own is not worth the agent that may be working beside it.
      if (this.mark.startsWith(AGENT_MARK)) await this.container.endAllProcesses();
    } finally {
      this.connections.abort();
      this.connections = new AbortController();
    }
  }

  /** Waits for `work`. Once `signal` aborts, stops our programs, and any that `work` still starts. */
  async supervise<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    const ended = Promise.allSettled([work]);
    const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
    if (!signal.aborted) await Promise.race([ended, aborted]);
    if (!signal.aborted) return work;
    await this.stop();
    while (!(await within(STOP_AGAIN_MS, ended))) if (this.running.size > 0) await this.stop();
    return work;
  }

  failure(argv: readonly string[], result: RunResult): Error {
    return this.container.failure(argv, result);
  }

  private async stopFromInside(): Promise<boolean> {
    const reach = this.mark === AGENT_MARK ? "orphans" : "marked";
    const deadline = AbortSignal.timeout(LONGEST_STOP_MS);
    for (let round = 0; round < ROUNDS; round++) {
      if (!(await this.processes.stop(reach, deadline)) || deadline.aborted) return false;
      if (await within(LAST_OUTPUT_MS, Promise.allSettled(this.running))) return true;
    }
    return false;
  }

  private track(exited: Promise<number>): Promise<number> {
    this.running.add(exited);
    return exited.finally(() => this.running.delete(exited));
  }
}

/** Leaves no timer behind to keep us from exiting. */
async function within(ms: number, settled: Promise<unknown>): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const timer = setTimeout(resolve, ms, false);
  return Promise.race([settled.then(() => true), promise]).finally(() => clearTimeout(timer));
}
