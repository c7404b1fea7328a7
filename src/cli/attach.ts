// Shows a session that a worker runs, and then what came of it. Returns the exit code.

import { requireNoLeak } from "../sandbox/collect.ts";
import { LogReader } from "../sandbox/log/read.ts";
import { catchUp } from "../sandbox/session/recover.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { waitForOutcome } from "../sandbox/wait.ts";
import { ExitCode, UsageError } from "../support/errors.ts";
import { catchInterruption } from "../support/interruption.ts";
import { viewTerminal } from "../terminal/view.ts";
import { guardTerminal } from "./output/full-screen.ts";
import { backlog, log, print } from "./output/log.ts";
import { detachedSteps, printSummary, warnOfStop } from "./output/summary.ts";
import { formatEntry } from "./output/transcript.ts";

export async function attachTo(sandbox: Sandbox): Promise<number> {
  using interruption = catchInterruption();
  const session = sandbox.record.sessions.at(-1);
  const isTui = session?.task === undefined;
  const isOver = isTui ? await showTui(sandbox, interruption.signal) : await followRun(sandbox, interruption.signal);
  if (isOver) return printEnding(sandbox, interruption.signal);
  log.info(`Sandbox ${sandbox.label} goes on\n\n${detachedSteps(sandbox)}`);
  return isTui ? ExitCode.done : ExitCode.interrupted;
}

async function showTui(sandbox: Sandbox, signal: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new UsageError("The TUI needs a terminal", `Read along with: patchlab logs ${sandbox.label} -f`);
  const since = new Date().toISOString();
  const ending = await guardTerminal(() => viewTerminal(sandbox.store.path("terminal.sock"), signal));
  if (ending !== "ended") process.stdout.write(BELOW_THE_CURSOR);
  if (ending === "replaced" && sandbox.hasWorker()) log.info("Another terminal has attached");
  if (ending === "detached" || (ending === "replaced" && sandbox.hasWorker())) return false;
  for await (const entry of new LogReader(sandbox.store, sandbox.record.sessions.length).follow(sandbox, signal))
    if (entry.kind === "message" && entry.time >= since) log.info(formatEntry(entry));
  return true;
}

/** Ctrl-C ends only the following. */
async function followRun(sandbox: Sandbox, signal: AbortSignal): Promise<boolean> {
  const firstOfRun = sandbox.record.sessions.findLast(({ escalated }) => !escalated)?.number;
  for await (const entry of new LogReader(sandbox.store, firstOfRun).follow(sandbox, signal)) {
    const text = formatEntry(entry);
    if (text !== undefined) print(text);
    await backlog();
  }
  return !signal.aborted;
}

async function printEnding(sandbox: Sandbox, signal: AbortSignal): Promise<number> {
  const outcome = await waitForOutcome(sandbox, signal);
  if (outcome?.status === "failed") {
    // Its worker may have failed to collect, and then the branch does not show what the agent did.
    using locked = await sandbox.lock();
    await catchUp(locked);
  }
  warnOfStop(outcome?.status ?? "");
  await printSummary(sandbox);
  requireNoLeak(sandbox);
  return outcome?.exitCode ?? ExitCode.done;
}

const BELOW_THE_CURSOR = "\r\n\u001b[J";
