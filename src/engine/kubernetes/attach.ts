// A program that the user talks to. `kubectl exec --tty` would lose its terminal with the connection, so the terminal
// is made inside the pod, by `script`, and its keys and output cross the channel like any other bytes.

import { PassThrough, Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { isatty } from "node:tty";
import type { Child, PseudoTerminal, RunOptions, TerminalInput } from "../../support/process.ts";
import { spawn } from "../../support/process.ts";
import { shellScript, shellWord } from "../../support/runner.ts";
import { CHANNELS_FOLDER } from "./pod/manifest.ts";
import { TERMINAL_VARIABLES } from "./probes.ts";

export type StartProgram = (argv: readonly string[], options?: RunOptions) => Child;

interface AttachRequest {
  readonly signal?: AbortSignal;
  readonly terminal?: PseudoTerminal;
}

/** `script` takes a command line for $SHELL. */
const IN_TERMINAL = `script=$(PATH=/usr/local/bin:/usr/bin:/bin command -v script) ||
  { echo 'A terminal in a pod needs the program script in the image. Alpine has it in util-linux-misc' >&2; exit 1; }
SHELL=/bin/sh exec "$script" -qefc "$1" /dev/null`;
const ENTER = 'command -p tty >"$1"; command -p stty cols "$2" rows "$3"; shift 3; exec env -u SHELL "$@"';
const RESIZE = 'command -p stty cols "$2" rows "$3" <"$(command -p cat "$1")"';

/** Returns its exit code. */
export async function attach(run: StartProgram, argv: readonly string[], request: AttachRequest): Promise<number> {
  const { signal, terminal } = request;
  if (terminal) return inTerminal(run, argv, terminal, signal);
  if (!isatty(0) || !isatty(1)) return onOwnStreams(run, argv, signal);
  await using own = await OwnTerminal.take();
  return await inTerminal(run, argv, own, signal);
}

async function inTerminal(
  run: StartProgram,
  argv: readonly string[],
  terminal: PseudoTerminal,
  signal?: AbortSignal,
): Promise<number> {
  const { cols, rows, data } = terminal.options;
  const nameFile = `${CHANNELS_FOLDER}/terminal-${crypto.randomUUID()}`;
  const variables = TERMINAL_VARIABLES.flatMap((name) => (process.env[name] ? `${name}=${process.env[name]}` : []));
  const entered = shellScript(ENTER, nameFile, `${cols}`, `${rows}`, "TERM=xterm", ...variables, ...argv);
  const keys = new PassThrough();
  const input = Readable.toWeb(keys) as ReadableStream<Uint8Array>;
  const child = run(shellScript(IN_TERMINAL, `exec ${entered.map(shellWord).join(" ")}`), { input, signal });
  keys.on("error", () => {});

  // One at a time, so that the last size wins.
  let resizing: Promise<unknown> = Promise.resolve();
  terminal.adopt({
    get closed() {
      return child.exitCode !== null;
    },
    write: (typed) => void keys.write(typed),
    resize(columns, lines) {
      const resize = (): unknown =>
        child.exitCode === null && run(shellScript(RESIZE, nameFile, `${columns}`, `${lines}`)).exited;
      resizing = resizing.then(resize);
    },
    close: () => child.kill(),
  });
  const show = async (stream: ReadableStream<Uint8Array>): Promise<void> => {
    for await (const output of stream) data(terminal, output);
  };
  await Promise.all([show(child.stdout), show(child.stderr)]);
  return child.exited;
}

async function onOwnStreams(run: StartProgram, argv: readonly string[], signal?: AbortSignal): Promise<number> {
  using reader = readOwnInput();
  const child = run(argv, { input: reader.stream, signal });
  const copy = (stream: ReadableStream<Uint8Array>, to: Writable): Promise<void> =>
    // Nobody reads any more, as after `| head`.
    pipeline(stream, to, { end: false }).catch(() => child.kill());
  await Promise.all([copy(child.stdout, process.stdout), copy(child.stderr, process.stderr)]);
  return child.exited;
}

/** Through a child, since a read of our own could not be called off and would take the user's next line. */
function readOwnInput(): { readonly stream: ReadableStream<Uint8Array> } & Disposable {
  const reader = spawn(["cat"], { stdin: "inherit", stdout: "pipe", stderr: "ignore" });
  return { stream: reader.stdout, [Symbol.dispose]: () => reader.kill() };
}

/** The user's terminal, which passes on every key and byte as it is until this is disposed of. */
class OwnTerminal implements PseudoTerminal, AsyncDisposable {
  readonly options = {
    cols: process.stdout.columns,
    rows: process.stdout.rows,
    data: (_: unknown, output: Uint8Array): void => void process.stdout.write(output),
  };
  private readonly cleanUp = new AsyncDisposableStack();

  static async take(): Promise<OwnTerminal> {
    const terminal = new OwnTerminal();
    const settings = await stty("-g");
    await stty("raw", "-echo");
    terminal.cleanUp.defer(async () => void (await stty(settings)));
    return terminal;
  }

  adopt(program: TerminalInput): void {
    const { stream } = this.cleanUp.use(readOwnInput());
    const resize = (): void => program.resize(process.stdout.columns, process.stdout.rows);
    process.stdout.on("resize", resize);
    this.cleanUp.defer(() => void process.stdout.off("resize", resize));
    void stream.pipeTo(new WritableStream({ write: (keys) => program.write(keys) }));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.cleanUp.disposeAsync();
  }
}

async function stty(...args: readonly string[]): Promise<string> {
  const { stdout } = spawn(["stty", ...args], { stdin: "inherit", stdout: "pipe", stderr: "ignore" });
  return (await stdout.text()).trim();
}
