import { readFileSync } from "node:fs";
import { isatty } from "node:tty";
import { CancelledError, ExitCode } from "./errors.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Read before we listen for the signal. Only Linux tells; elsewhere it shows in our output, which nohup redirects. */
const IS_UNDER_NOHUP =
  process.platform === "linux"
    ? /^SigIgn:\s*\w*[13579bdf]$/m.test(readFileSync("/proc/self/status", "utf8"))
    : !isatty(1) && !isatty(2);

/** Turns the first Ctrl-C into an abort, so that work can be stopped and kept. The second one exits at once. */
export function catchInterruption(): { readonly signal: AbortSignal } & Disposable {
  const controller = new AbortController();
  const interrupt = (name: string): void => {
    if (name === "SIGHUP" && IS_UNDER_NOHUP) return;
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
