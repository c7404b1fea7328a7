import type { App } from "../../sandbox/app.ts";
import { PatchlabError } from "../../support/errors.ts";
import { ownCommand, spawn } from "../../support/process.ts";
import { trace } from "../../support/trace.ts";
import { isVerbose } from "../output/log.ts";
import type { FromWorker, Job, ToWorker } from "./protocol.ts";

/**
 * Hands a job to a process of its own, and passes on its progress and its questions until the work is under way.
 * Returns the id that it then gives.
 */
export async function startWorker({ events, confirm }: App, job: Job, interruption: AbortSignal): Promise<string> {
  const { promise: underWay, resolve, reject } = Promise.withResolvers<string>();
  const send = (message: ToWorker): void => worker.send(message);
  const cancel = (): void => send({ kind: "cancel" });
  const receive = async (message: FromWorker): Promise<void> => {
    switch (message.kind) {
      case "event":
        return events.emit(message.event);
      case "trace":
        return trace(message.message);
      case "question":
        return confirm?.(message.question).then((isYes) => send({ kind: "answer", isYes }), cancel);
      case "under way":
        return resolve(message.id);
      case "failure":
        return reject(new PatchlabError(message.message, message));
    }
  };
  const worker = spawn(ownCommand("work"), {
    detached: true,
    // A TUI that starts with no terminal is shown on one later.
    env: { ...process.env, TERM: (process.env.TERM !== "dumb" && process.env.TERM) || "xterm-256color" },
    stdio: ["ignore", "ignore", "ignore"],
    ipc: (message: FromWorker) => void receive(message),
    onDisconnect: () => reject(new PatchlabError("The worker ended before it had begun")),
  });
  send({ kind: "job", job, canAsk: confirm !== undefined, isVerbose: isVerbose() });
  interruption.addEventListener("abort", cancel);
  try {
    return await underWay;
  } finally {
    interruption.removeEventListener("abort", cancel);
    worker.disconnect();
    worker.unref();
  }
}
