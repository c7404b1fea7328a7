import type { Container, MarkedProcesses } from "../../engine/container.ts";
import type { Child, RunOptions, RunResult } from "../../support/process.ts";
import { Runner, shellScript } from "../../support/runner.ts";
import type { Sandbox } from "../state/sandbox.ts";
import enterScript from "./enter.sh" with { type: "text" };

/** The mark of the agent's processes. A sandbox has one session at a time. */
export const AGENT_MARK = "agent";
const STOP_AGAIN_MS = 500;

/** Programs that start in one folder with the session's variables, and that can be stopped together. */
export class ProcessGroup extends Runner {
  private readonly processes: MarkedProcesses;

  constructor(
    private readonly container: Container,
    private readonly folder: string,
    mark: string,
  ) {
    super();
    this.processes = container.markedProcesses(mark);
  }

  /** In the agent's working folder. */
  static of({ container, record }: Sandbox, mark: string): ProcessGroup {
    return new ProcessGroup(container, record.plan.workingFolder, mark);
  }

  start(argv: readonly string[], options?: RunOptions): Child {
    return this.processes.start(shellScript(enterScript, this.folder, ...argv), options);
  }

  attach(argv: readonly string[]): Promise<number> {
    return this.processes.attach(shellScript(enterScript, this.folder, ...argv));
  }

  stop(): Promise<void> {
    return this.processes.stop();
  }

  /** Waits for `work`. Once `signal` aborts, stops our processes until it ends. */
  async supervise<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    const ended = Promise.allSettled([work]);
    const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
    if (!signal.aborted) await Promise.race([ended, aborted]);
    // A process that was only starting escapes the first round.
    while (signal.aborted) {
      await this.stop();
      if (await Promise.race([ended, Bun.sleep(STOP_AGAIN_MS)])) break;
    }
    return work;
  }

  failure(argv: readonly string[], result: RunResult): Error {
    return this.container.failure(argv, result);
  }
}
