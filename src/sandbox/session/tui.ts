// A session in the tool's own interface, on a terminal that the user can leave and come back to.

import { ExitCode, messageOf } from "../../support/errors.ts";
import { subjectOf } from "../../support/text.ts";
import { trace } from "../../support/trace.ts";
import { SharedTerminal } from "../../terminal/shared-terminal.ts";
import { printable } from "../redact.ts";
import { stopIfUnused } from "../stop.ts";
import type { ReadySandbox } from "./request.ts";
import { keepOnce } from "./safekeeping.ts";
import type { ActiveSession, SessionOptions } from "./session.ts";
import { recordOutcome, runSession } from "./session.ts";
import { StopRequests, stoppable } from "./stop-request.ts";

const LOOK_MS = 250;
/** An agent at work animates something, so a screen that stands still for this long wants input. */
const STILL_MS = 2500;
const READ_WHILE_WORKING_MS = 10_000;

export interface TuiOptions extends SessionOptions {
  /** Called when the terminal can be attached to. The tool starts once it resolves. */
  onReady(terminal: SharedTerminal): Promise<void>;
}

/** A TUI that ends with nobody attached leaves its container stopped. */
export async function runTui(ready: ReadySandbox, options: TuiOptions): Promise<void> {
  const { sandbox } = ready;
  using stops = new StopRequests(options.interruption);
  stops.watch(stoppable(sandbox));
  let wasAttached = false;
  let wasStoppedAtRest = false;
  const ending = await runSession(ready, { ...options, interruption: stops.signal }, async (session) => {
    stops.signal.addEventListener("abort", () => {
      wasStoppedAtRest = stops.wasAsked && session.progress.current.isWaiting;
    });
    const argv = await session.interactiveCommand();
    const watcher = new TuiWatcher(ready, session);
    try {
      using terminal = await SharedTerminal.listen(sandbox.store.path("terminal.sock"));
      await options.onReady(terminal);
      const exited = session.attach(argv, terminal);
      await watcher.watch(terminal, exited);
      wasAttached = terminal.hasViewer;
      return await exited;
    } finally {
      await watcher.finish();
    }
  }).catch(async (error) => {
    await recordOutcome(sandbox, { status: "failed", exitCode: ExitCode.failed }).catch(() => {});
    throw error;
  });
  await recordOutcome(sandbox, wasStoppedAtRest ? { status: "completed", exitCode: ExitCode.done } : ending);
  if (!wasAttached) await stopIfUnused(sandbox);
}

/** Keeps the session's progress, log and branch current. */
class TuiWatcher {
  private readonly since: Date;
  /** How often each entry has been logged. Calls that run side by side end out of order, so a position would not do. */
  private readonly logged = new Map<number | bigint, number>();
  private reading?: Promise<void>;
  private hasUncollectedActions = false;
  private lastReadAt = Date.now();

  constructor(
    private readonly ready: ReadySandbox,
    private readonly session: ActiveSession,
  ) {
    this.since = new Date(ready.sandbox.record.sessions.at(-1)?.startedAt ?? Date.now());
  }

  async watch(terminal: SharedTerminal, exited: Promise<unknown>): Promise<void> {
    const { progress } = this.session;
    let [text, changedAt] = [terminal.text, Date.now()];
    const timer = setInterval(() => {
      const now = Date.now();
      const latest = terminal.text;
      if (latest !== text) [text, changedAt] = [latest, now];
      // A blank screen is a tool that is still starting.
      const isWaiting = now - changedAt > STILL_MS && text.trim() !== "";
      if (this.reading) return;
      const hasChanged = isWaiting !== progress.current.isWaiting;
      if (hasChanged && !isWaiting) progress.set({ isWaiting });
      else if (hasChanged || (!isWaiting && now - this.lastReadAt > READ_WHILE_WORKING_MS)) this.catchUp(isWaiting);
    }, LOOK_MS);
    await Promise.allSettled([exited]);
    clearInterval(timer);
  }

  async finish(): Promise<void> {
    await this.reading;
    await this.logNewEntries().catch((error) => trace(`The session was not read: ${messageOf(error)}`));
  }

  /** Before it is said to wait, so that whoever is called finds the answer and the work. */
  private catchUp(isWaiting: boolean): void {
    const read = async (): Promise<void> => {
      await this.logNewEntries();
      if (!isWaiting || !this.hasUncollectedActions) return;
      this.hasUncollectedActions = false;
      await keepOnce(this.ready.sandbox, this.ready.tool, this.session.signal);
    };
    this.reading = read()
      .catch((error) => trace(`The session was not read: ${messageOf(error)}`))
      .finally(() => {
        this.session.progress.set({ isWaiting });
        this.lastReadAt = Date.now();
        this.reading = undefined;
      });
  }

  private async logNewEntries(): Promise<void> {
    const { sandbox, tool } = this.ready;
    const { log, progress } = this.session;
    const { title, entries = [] } = (await tool.readTranscript?.(sandbox.container, this.since)) ?? {};
    if (title) progress.set({ title: subjectOf(printable(sandbox, title)) });
    const seen = new Map<number | bigint, number>();
    for (const entry of entries) {
      const key = Bun.hash(JSON.stringify(entry));
      const count = (seen.get(key) ?? 0) + 1;
      seen.set(key, count);
      if (count <= (this.logged.get(key) ?? 0)) continue;
      this.logged.set(key, count);
      log.add(entry);
      if (entry.kind === "usage") progress.addUsage(entry);
      if (entry.kind === "action") this.hasUncollectedActions = true;
      if (entry.kind === "prompt" && !progress.current.title)
        progress.set({ title: subjectOf(printable(sandbox, entry.text)) });
    }
  }
}
