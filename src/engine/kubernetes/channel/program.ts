import { messageOf } from "../../../support/errors.ts";
import type { Child, RunOptions } from "../../../support/process.ts";
import { shellWord } from "../../../support/runner.ts";
import type { ProgramFrame, Send, StreamName } from "./frames.ts";
import { Input } from "./input.ts";
import { Output } from "./output.ts";

/** As a shell reports SIGKILL and SIGTERM. */
export const LOST = 137;
const LET_GO = 143;

const STREAMS = ["out", "err"] as const;

/** A program in a pod. Its exit code is its own only once all of its output has arrived. */
export class Program implements Child {
  readonly stdout: ReadableStream<Uint8Array>;
  readonly stderr: ReadableStream<Uint8Array>;
  readonly exited: Promise<number>;
  exitCode: number | null = null;
  private readonly seal = crypto.randomUUID();
  private readonly script: Buffer;
  private readonly input: Input;
  private readonly outputs: Readonly<Record<StreamName, Output>>;
  private readonly ending = Promise.withResolvers<number>();
  private hasBeenHeard = false;
  private isQuiet = true;

  constructor(
    private readonly number: number,
    argv: readonly string[],
    input: RunOptions["input"],
    private readonly send: Send,
  ) {
    this.script = Buffer.from(`PATH=$1; cd; exec ${argv.map(shellWord).join(" ")}\n`);
    this.input = new Input(number, input, (...frame) => this.exitCode === null && send(...frame));
    const output = (stream: StreamName): Output => new Output(this.seal, () => this.sendTaken(stream));
    this.outputs = { out: output("out"), err: output("err") };
    this.stdout = this.outputs.out.readable;
    this.stderr = this.outputs.err.readable;
    this.exited = this.ending.promise;
  }

  start(): void {
    this.sendRun();
    this.input.read().catch((error) => this.end(LOST, `Its input failed: ${messageOf(error)}`));
  }

  /** On a new connection. */
  resume(): void {
    if (!this.hasBeenHeard) this.sendRun();
    for (const stream of STREAMS) this.sendTaken(stream);
    this.askForReport();
    this.input.sendAgain();
  }

  /** A program whose helpers in the pod were killed says nothing by itself. */
  askIfQuiet(): void {
    if (this.isQuiet) this.askForReport();
    this.isQuiet = true;
  }

  receive(frame: ProgramFrame): void {
    this.hasBeenHeard = true;
    const { out, err } = this.outputs;
    if (frame.kind === "fed") this.input.confirm(frame.count);
    else if (frame.kind === "piece") {
      this.isQuiet = false;
      this.outputs[frame.stream].add(frame.number, frame.bytes);
    } else {
      const output = this.outputs[frame.stream];
      if (!output.isOver && frame.count === output.received) this.end(LOST, "It was killed in the container");
    }
    if (out.isOver && err.isOver) this.end(out.exitCode ?? LOST);
  }

  /** As with any engine, the program gets the end of its input, and lives on. */
  kill(): void {
    this.end(LET_GO);
  }

  end(exitCode: number, reason?: string): void {
    if (this.exitCode !== null) return;
    this.exitCode = exitCode;
    this.send(`drop ${this.number}`);
    this.input.cancel();
    this.outputs.out.close();
    this.outputs.err.close(reason && `${reason}\n`);
    this.ending.resolve(exitCode);
  }

  private sendRun(): void {
    this.send(`run ${this.number} ${this.script.length} ${this.seal}`, this.script);
  }

  private sendTaken(stream: StreamName): void {
    const { taken } = this.outputs[stream];
    if (taken > 0) this.send(`taken ${this.number} ${stream} ${taken}`);
  }

  private askForReport(): void {
    this.send(`report ${this.number} ${this.outputs.out.received} ${this.outputs.err.received}`);
  }
}
