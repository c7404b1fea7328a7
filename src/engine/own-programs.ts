import { PatchlabError } from "../support/errors.ts";
import type { RunOptions, RunResult } from "../support/process.ts";
import { type Runner, UntrustedRunner } from "../support/runner.ts";
import { formatDuration } from "../support/text.ts";

/** Long enough to collect the largest work that we take. */
const LONGEST_STEP_MS = 15 * 60_000;

/** Runs patchlab's own programs among the agent's files, where a pipe in a file's place could hold them for ever. */
export abstract class OwnProgramRunner extends UntrustedRunner {
  protected readonly longestStepMs: number = LONGEST_STEP_MS;

  override attempt(argv: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    return this.inTime(options, (limited) => super.attempt(argv, limited));
  }

  override pipe(...[argv, options, sink]: Parameters<Runner["pipe"]>): Promise<string> {
    return this.inTime(options, (limited) => super.pipe(argv, limited, sink));
  }

  private async inTime<T>(options: RunOptions, step: (options: RunOptions) => Promise<T>): Promise<T> {
    // Sending a repository takes as long as the line to the engine needs.
    if (options.signal || options.input instanceof Blob) return step(options);
    const signal = AbortSignal.timeout(this.longestStepMs);
    const [outcome] = await Promise.allSettled([step({ ...options, signal })]);
    if (signal.aborted) {
      throw new PatchlabError(`A step in the container did not end within ${formatDuration(this.longestStepMs)}`, {
        hints: ["Something there holds it up, such as a pipe among git's files. Look with: patchlab shell"],
      });
    }
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }
}
