// Runs any number of programs in a pod over one `kubectl exec`, and over the next when that one breaks.
// kubectl can exit with 0 after losing its connection or the end of the output, so only frames are believed.

import { messageOf } from "../../../support/errors.ts";
import type { Child, RunOptions } from "../../../support/process.ts";
import { displayCommand, lastLines } from "../../../support/text.ts";
import { trace } from "../../../support/trace.ts";
import { Connection } from "./connection.ts";
import { OUTPUT_WINDOW } from "./frames.ts";
import { LOST, Program } from "./program.ts";

export interface ChannelTarget {
  /** In the pod, where channels keep what is under way. */
  readonly folder: string;
  /** The command on this machine that runs `argv` in the pod, with stdin. */
  commandFor(argv: readonly string[]): string[];
  /** Asked when a connection has ended. Returns the reason if another is not worth trying. */
  whyGiveUp(failure: ConnectionFailure): Promise<string | undefined>;
}

export interface ConnectionFailure {
  readonly messages: string;
  readonly hasEverConnected: boolean;
  /** Since the pod last answered, without the time that this machine slept. */
  readonly waitedMs: number;
}

const BEAT_MS = 5000;
/** A connection can die without a word. A slow one is silent too while it carries a piece, so each cut doubles this. */
const SILENT_BEATS = { first: 2, most: 32 };
/** The next step usually comes at once, and saves the cost of connecting. */
const IDLE_MS = 3000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

export class Channel {
  private readonly id = crypto.randomUUID();
  private readonly programs = new Map<number, Program>();
  private readonly heartbeat = setInterval(() => this.beat(), BEAT_MS).unref();
  private connection?: Connection;
  private idleTimer?: Timer;
  private started = 0;
  private hasEverConnected = false;
  private isClosed = false;
  private awaitsAnswer = false;
  private silentBeats = 0;
  private mostSilentBeats = SILENT_BEATS.first;
  private lastAnswerAt = performance.now();

  /** Once `onClose` has been called, it takes no more programs. */
  constructor(
    private readonly target: ChannelTarget,
    private readonly onClose: () => void,
  ) {
    this.keepConnected().catch((error) => this.close(messageOf(error)));
  }

  start(argv: readonly string[], { input, signal }: RunOptions = {}): Child {
    trace(`pod $ ${displayCommand(argv.map((word) => word.replace(/\n.*/s, "…")))}`);
    signal?.throwIfAborted();
    const number = this.started++;
    const program = new Program(number, argv, input, (line, bytes) => this.connection?.send(line, bytes));
    const kill = (): void => program.kill();
    signal?.addEventListener("abort", kill);
    this.programs.set(number, program);
    this.noteUse();
    program.start();
    void program.exited.then(() => {
      signal?.removeEventListener("abort", kill);
      this.programs.delete(number);
      this.noteUse();
    });
    return program;
  }

  /** Programs that still run end with `reason`. */
  close(reason?: string): void {
    if (this.isClosed) return;
    this.isClosed = true;
    clearInterval(this.heartbeat);
    for (const program of this.programs.values()) program.end(LOST, reason);
    this.connection?.close();
    this.onClose();
  }

  private async keepConnected(): Promise<void> {
    while (!this.isClosed) {
      const connectedAt = performance.now();
      const messages = await this.serveConnection();
      if (this.programs.size === 0) return this.close();
      trace(`The connection to the pod has ended: ${messages}`);
      // After one that has worked for a while, the next is tried at once.
      if (this.lastAnswerAt - connectedAt > BEAT_MS) continue;
      const waitedMs = performance.now() - this.lastAnswerAt;
      const reason = await this.target.whyGiveUp({ messages, hasEverConnected: this.hasEverConnected, waitedMs });
      if (reason !== undefined) return this.close(reason);
      await Bun.sleep(Math.min(LONGEST_PAUSE_MS, Math.max(FIRST_PAUSE_MS, waitedMs / 4)));
    }
  }

  /** Returns the command's last words. */
  private async serveConnection(): Promise<string> {
    const { target } = this;
    const serveArguments = [`${target.folder}/${this.id}`, this.hasEverConnected ? "again" : "new", `${OUTPUT_WINDOW}`];
    const connection = new Connection((argv) => target.commandFor(argv), serveArguments);
    this.connection = connection;
    this.silentBeats = 0;
    this.ping();
    for (const program of this.programs.values()) program.resume();
    for await (const frame of connection.frames) {
      this.silentBeats = 0;
      this.lastAnswerAt = performance.now();
      if (frame.kind === "refused") this.close(frame.reason);
      else if (frame.kind !== "ready") this.programs.get(frame.program)?.receive(frame);
      else [this.hasEverConnected, this.awaitsAnswer] = [true, false];
    }
    this.connection = undefined;
    connection.cut();
    return lastLines(await connection.messages, 3);
  }

  private beat(): void {
    if (this.connection && ++this.silentBeats > this.mostSilentBeats) {
      this.mostSilentBeats = Math.min(2 * this.mostSilentBeats, SILENT_BEATS.most);
      this.connection.cut();
    }
    if (this.awaitsAnswer) return;
    for (const program of this.programs.values()) program.askIfQuiet();
    this.ping();
  }

  private ping(): void {
    this.awaitsAnswer = true;
    this.connection?.send("ping");
  }

  private noteUse(): void {
    const isInUse = this.programs.size > 0;
    this.connection?.setNeeded(isInUse);
    clearTimeout(this.idleTimer);
    if (!isInUse) this.idleTimer = setTimeout(() => this.close(), IDLE_MS).unref();
  }
}
