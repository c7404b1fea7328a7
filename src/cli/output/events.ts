// The terminal as a reader of the domain's events.

import { Events } from "../../support/events.ts";
import { showLiveLines } from "./live-lines.ts";
import { backlog, canRedraw, log, print } from "./log.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const LEVELS = { info: "info", warning: "warn", error: "error" } as const;

const runningSteps: { readonly label: string; readonly spinner: Disposable }[] = [];

export const terminalEvents = new Events((event) => {
  switch (event.kind) {
    case "output":
      return print(event.message);
    case "step started":
      return startStep(event.message);
    case "step ended":
      return endStep(event.message);
    default:
      log[LEVELS[event.kind]](event.message);
      for (const hint of event.hints) log.info(`  ${hint}`);
  }
}, backlog);

function startStep(label: string): void {
  if (!canRedraw()) {
    log.info(label);
    return;
  }
  const started = Date.now();
  let frame = 0;
  const spinner = showLiveLines(() => [
    `${SPINNER[frame++ % SPINNER.length]} ${label} (${Math.round((Date.now() - started) / 1000)}s)`,
  ]);
  runningSteps.push({ label, spinner });
}

function endStep(label: string): void {
  const index = runningSteps.findIndex((step) => step.label === label);
  if (index >= 0) runningSteps.splice(index, 1)[0]?.spinner[Symbol.dispose]();
}
