// A program that the user talks to. `kubectl exec --tty` would lose its terminal with the connection, so the terminal
// is made inside the pod, by `script`, and its keys and output cross the channel like any other bytes.

import { PassThrough, Readable } from "node:stream";
import { isatty } from "node:tty";
import type { Child, PseudoTerminal, RunOptions } from "../../support/process.ts";
import { spawn } from "../../support/process.ts";
import { shellScript, shellWord } from "../../support/runner.ts";
import { TERMINAL_VARIABLES } from "../probes.ts";
import { CHANNELS_FOLDER } from "./pod/manifest.ts";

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
  await using cleanUp = new AsyncDisposableStack();
  return await inTerminal(run, argv, await takeOwnTerminal(cleanUp), signal);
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
  const show = async (stream: ReadableStream<Uint8Array>, descriptor: 1 | 2): Promise<void> => {
    // Nobody reads any more, as after `| head`.
    if (!(await writeOwnOutput(stream, descriptor))) child.kill();
  };
  await Promise.all([show(child.stdout, 1), show(child.stderr, 2)]);
  return child.exited;
}

/** Returns whether all was written. The child is out of reach of Ctrl-C, so that a program's last words are shown. */
async function writeOwnOutput(stream: ReadableStream<Uint8Array>, descriptor: 1 | 2): Promise<boolean> {
  return (await spawn(["cat"], { stdin: stream, stdout: descriptor, stderr: "ignore", detached: true }).exited) === 0;
}

/** Through a child, since a read of our own could not be called off and would take the user's next line. */
function readOwnInput(): { readonly stream: ReadableStream<Uint8Array> } & Disposable {
  const reader = spawn(["cat"], { stdin: "inherit", stdout: "pipe", stderr: "ignore" });
  return { stream: reader.stdout, [Symbol.dispose]: () => reader.kill() };
}

/** The user's terminal, which passes on every key and byte as it is until `cleanUp` is disposed of. */
async function takeOwnTerminal(cleanUp: AsyncDisposableStack): Promise<PseudoTerminal> {
  const [settings, [cols, rows]] = await Promise.all([stty("-g"), ownSize()]);
  await stty("raw", "-echo");
  const screen = new PassThrough();
  const shown = writeOwnOutput(Readable.toWeb(screen) as ReadableStream<Uint8Array>, 1);
  cleanUp.defer(async () => {
    screen.end();
    await shown;
    await stty(settings);
  });
  return {
    options: { cols, rows, data: (_, output) => screen.write(output) },
    adopt(program) {
      const resize = async (): Promise<void> => program.resize(...(await ownSize()));
      process.on("SIGWINCH", resize);
      cleanUp.defer(() => void process.off("SIGWINCH", resize));
      void cleanUp.use(readOwnInput()).stream.pipeTo(new WritableStream({ write: (keys) => program.write(keys) }));
    },
  };
}

async function ownSize(): Promise<[columns: number, rows: number]> {
  const [rows = 0, columns = 0] = (await stty("size")).split(" ").map(Number);
  return [columns, rows];
}

async function stty(...args: readonly string[]): Promise<string> {
  const { stdout } = spawn(["stty", ...args], { stdin: "inherit", stdout: "pipe", stderr: "ignore" });
  return (await stdout.text()).trim();
}
