// The worker's side: it talks to the command that started it, and from then on to the session's log.

import type { App } from "../../sandbox/app.ts";
import { CancelledError, ExitCode, messageOf, PatchlabError } from "../../support/errors.ts";
import type { Confirm } from "../../support/events.ts";
import { Events } from "../../support/events.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { traceChannel } from "../../support/trace.ts";
import type { FromWorker, Job, ToWorker } from "./protocol.ts";

export interface WorkerContext {
  readonly app: App;
  readonly interruption: AbortSignal;
  /** Lets the command go. Later events reach `events`. */
  release(id: string, events: Events): void;
}

export async function serveJob(parts: App, work: (worker: WorkerContext, job: Job) => Promise<void>): Promise<void> {
  using signals = catchInterruption();
  const cancellation = new AbortController();
  const assignment = Promise.withResolvers<ToWorker & { kind: "job" }>();
  let answer: PromiseWithResolvers<boolean> | undefined;
  let laterEvents: Events | undefined;
  const send = (message: FromWorker): unknown => !laterEvents && process.connected && process.send?.(message);
  const cancel = (): void => {
    if (laterEvents) return;
    cancellation.abort(new CancelledError());
    for (const waiting of [assignment, answer]) waiting?.reject(cancellation.signal.reason);
  };
  process.on("disconnect", cancel).on("message", (message: ToWorker) => {
    if (message.kind === "job") assignment.resolve(message);
    else if (message.kind === "answer") answer?.resolve(message.isYes);
    else cancel();
  });

  const { job, canAsk, isVerbose } = await assignment.promise;
  if (isVerbose) traceChannel.subscribe((message) => send({ kind: "trace", message: String(message) }));
  const events = new Events((event) => (laterEvents ? laterEvents.emit(event) : send({ kind: "event", event })));
  const confirm: Confirm = (question) => {
    answer = Promise.withResolvers();
    send({ kind: "question", question });
    return answer.promise;
  };
  const worker: WorkerContext = {
    app: {
      ...parts,
      events,
      get confirm() {
        return canAsk && !laterEvents ? confirm : undefined;
      },
    },
    interruption: AbortSignal.any([signals.signal, cancellation.signal]),
    release(id, later) {
      send({ kind: "under way", id });
      laterEvents = later;
    },
  };
  try {
    await work(worker, job);
  } catch (error) {
    const { hints = [], exitCode = ExitCode.failed } = error instanceof PatchlabError ? error : {};
    if (laterEvents) laterEvents.error(messageOf(error), ...hints);
    else send({ kind: "failure", message: messageOf(error), hints, exitCode });
  }
}
