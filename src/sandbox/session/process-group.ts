import type { Container } from "../../engine/docker/container.ts";
import stopScript from "../../engine/docker/scripts/stop.sh" with { type: "text" };
import type { SetFile } from "../../support/file-set.ts";
import type { Child, RunOptions, RunResult } from "../../support/process.ts";
import { exportLines, Runner, shellScript } from "../../support/runner.ts";
import type { Delivery } from "../../tools/session.ts";
import deliverScript from "../provision/scripts/deliver.sh" with { type: "text" };
import enterScript from "./scripts/enter.sh" with { type: "text" };

/** The mark of the agent's processes. A sandbox has one session at a time. */
export const AGENT_MARK = "agent";
const STOP_AGAIN_MS = 500;

/** The container as the agent has it: in the working folder, with the tool's variables. */
export class ProcessGroup extends Runner {
  constructor(
    private readonly container: Container,
    private readonly folder: string,
    private readonly mark: string,
  ) {
    super();
  }

  start(argv: readonly string[], options?: RunOptions): Child {
    return this.container.start(this.enter(argv), options);
  }

  attach(argv: readonly string[]): Promise<number> {
    return this.container.attach(this.enter(argv)).exited;
  }

  /** Ending `docker exec` would leave the processes running, so they are ended inside. */
  async stop(): Promise<void> {
    await this.container.attempt(shellScript(stopScript, this.mark));
  }

  /** Waits for `work`. Once `signal` aborts, stops our processes until it ends. */
  async supervise<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    const ended = work.then(
      () => true,
      () => true,
    );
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

  private enter(argv: readonly string[]): string[] {
    return shellScript(enterScript, this.folder, this.mark, ...argv);
  }
}

/** Sends files and variables on stdin, so that they show in no argv and not in `docker inspect`. Later parts win. */
export function deliver(container: Runner, ...parts: readonly Delivery[]): Promise<void> {
  const variables = exportLines(Object.assign({}, ...parts.map(({ environment }) => environment)));
  return unpackInto(
    container,
    new Map([...parts.flatMap(({ files }) => [...files]), [".patchlab/environment", { content: variables }]]),
    parts.flatMap(({ replaces }) => replaces),
  );
}

/** Writes files under the container's home, after removing the folders in `replaces`. */
export async function unpackInto(
  container: Runner,
  files: ReadonlyMap<string, SetFile>,
  replaces: readonly string[] = [],
): Promise<void> {
  const executables = [...files].filter(([, { isExecutable }]) => isExecutable).map(([path]) => `${path}\0`);
  const store = new Bun.Archive({
    ...Object.fromEntries([...files].map(([path, { content }]) => [path, content])),
    ".patchlab/executables": executables.join(""),
  });
  await container.text(shellScript(deliverScript, ...replaces), { input: await store.bytes() });
}
