// `stop` leaves a file, which the sandbox's worker takes. A signal would stop all the sandboxes of a batch.

import { existsSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { CancelledError, PatchlabError } from "../../support/errors.ts";
import { isLocked } from "../../support/lock.ts";
import type { Sandbox } from "../state/sandbox.ts";

const POLL_MS = 200;
const ANSWER_MS = 10_000;

/** Aborts when `interruption` does, or once someone has asked the sandbox that `watch` was given to stop. */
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

  watch({ store }: Sandbox): void {
    const path = store.path("stop");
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
export async function requestStop(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  const path = sandbox.store.path("stop");
  try {
    await writeFile(path, "");
    for (const deadline = Date.now() + ANSWER_MS; existsSync(path) && sandbox.hasWorker(); await Bun.sleep(50)) {
      signal.throwIfAborted();
      // While it gets the container ready, it holds this lock and does not look.
      if (Date.now() < deadline || isLocked(sandbox.store.path("state.lock"))) continue;
      throw new PatchlabError(`The command that runs sandbox ${sandbox.label} does not answer`, {
        hints: ["It may be suspended, or of an earlier release. Stop it with Ctrl-C in its terminal"],
      });
    }
  } finally {
    rmSync(path, { force: true });
  }
}
