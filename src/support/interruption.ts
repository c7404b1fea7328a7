import { CancelledError, ExitCode } from "./errors.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Turns the first Ctrl-C into an abort, so that work can be stopped and kept. The second one exits at once. */
export function catchInterruption(): { readonly signal: AbortSignal } & Disposable {
  const controller = new AbortController();
  const interrupt = (name: string): void => {
    if (controller.signal.aborted && name === "SIGINT") process.exit(ExitCode.interrupted);
    controller.abort(new CancelledError());
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  return {
    signal: controller.signal,
    [Symbol.dispose]() {
      for (const name of SIGNALS) process.off(name, interrupt);
    },
  };
}
