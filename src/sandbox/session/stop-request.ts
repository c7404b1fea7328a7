// `stop` leaves a file, which the worker takes. A signal could not stop one sandbox of a batch.

import { existsSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { CancelledError, PatchlabError } from "../../support/errors.ts";
import { isLocked } from "../../support/lock.ts";
import type { Sandbox } from "../state/sandbox.ts";

const POLL_MS = 200;
const ANSWER_MS = 10_000;

export interface Stoppable {
  readonly label: string;
  readonly requestPath: string;
  isRunning(): boolean;
  /** Its worker does not look for requests just now. */
  isBusy?(): boolean;
}

export function stoppable(sandbox: Sandbox): Stoppable {
  return {
    label: `sandbox ${sandbox.label}`,
    requestPath: sandbox.store.path("stop"),
    isRunning: () => sandbox.hasWorker(),
    isBusy: () => isLocked(sandbox.store.path("state.lock")),
  };
}

/** Aborts when `interruption` does, or once someone has asked what `watch` was given to stop. */
export class StopRequests implements Disposable {
  readonly signal: AbortSignal;
  private readonly controller = new AbortController();
  private timer?: Timer;

  constructor(interruption: AbortSignal) {
    this.signal = AbortSignal.any([interruption, this.controller.signal]);
  }

  get wasAsked(): boolean {
    return this.controller.signal.aborted;
  }

  watch({ requestPath: path }: Stoppable): void {
    this.timer ??= setInterval(() => {
      if (!existsSync(path)) return;
      rmSync(path, { force: true });
      this.controller.abort(new CancelledError());
    }, POLL_MS);
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
  }
}

/** Resolves once the worker has taken the request, or has ended. */
export async function requestStop(
  { label, requestPath: path, isRunning, isBusy }: Stoppable,
  signal: AbortSignal,
): Promise<void> {
  try {
    await writeFile(path, "");
    for (const deadline = Date.now() + ANSWER_MS; existsSync(path) && isRunning(); await Bun.sleep(50)) {
      signal.throwIfAborted();
      if (Date.now() < deadline || isBusy?.()) continue;
      throw new PatchlabError(`The command that runs ${label} does not answer`, {
        hints: ["It may be suspended, or of an earlier release. Stop it with Ctrl-C in its terminal"],
      });
    }
  } finally {
    rmSync(path, { force: true });
  }
}
