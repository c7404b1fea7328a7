import { lastWords } from "./cut.ts";
import { hasErrorCode, PatchlabError } from "./errors.ts";
import { atMost } from "./streams.ts";
import { displayCommand, lastLines } from "./text.ts";
import { trace } from "./trace.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface RunOptions {
  readonly cwd?: string;
  /** Added to our own environment; `undefined` removes a variable. */
  readonly env?: Environment;
  readonly input?: string | Uint8Array | Blob | ReadableStream<Uint8Array>;
  readonly signal?: AbortSignal;
  /** Keeps the terminal's Ctrl-C from the child, for a step that we stop ourselves or let finish. */
  readonly detached?: boolean;
}

export interface RunResult {
  readonly exitCode: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

const KEPT_MESSAGE_CHARACTERS = 1_000_000;

/** A running program, here or in a container. */
export interface Child {
  readonly stdout: ReadableStream<Uint8Array>;
  readonly stderr: ReadableStream<Uint8Array>;
  readonly exited: Promise<number>;
  readonly exitCode: number | null;
  kill(): void;
}

/** Runs a program and returns its output without the final line feed. Any exit code but 0 is an error. */
export async function run(argv: readonly string[], options: RunOptions = {}): Promise<string> {
  return (await runForBytes(argv, options)).toString().replace(/\n$/, "");
}

async function runForBytes(argv: readonly string[], options: RunOptions = {}): Promise<Buffer> {
  const result = await tryRun(argv, options);
  if (result.exitCode !== 0) throw commandFailure(argv, result);
  return result.stdout;
}

/** Runs a program whose exit code is an answer, not a failure. */
export function tryRun(argv: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  return finish(start(argv, options));
}

/** Starts a program whose output the caller streams. Until a stream is first read, Bun keeps all of it in memory. */
export function start(
  argv: readonly string[],
  options: RunOptions = {},
): Bun.Subprocess<Bun.Spawn.Writable, "pipe", "pipe"> {
  const { input, env, ...rest } = options;
  const stdin = typeof input === "string" ? Buffer.from(input) : (input ?? "ignore");
  return spawn(argv, { ...rest, env: { ...process.env, ...env }, stdin, stdout: "pipe", stderr: "pipe" });
}

/** A program that prints more than `mostBytes` is ended, and that is an error. */
export async function finish(child: Child, mostBytes?: number): Promise<RunResult> {
  const output = mostBytes === undefined ? child.stdout : atMost(child.stdout, mostBytes, "The output of a step");
  const [stdout, stderr, exitCode] = await Promise.all([
    new Response(output).arrayBuffer(),
    readEnd(child.stderr),
    child.exited,
  ]).catch((error) => {
    child.kill();
    throw error;
  });
  return { exitCode, stdout: Buffer.from(stdout), stderr };
}

/** Reads messages, keeping only the end of an endless stream. */
export async function readEnd(stream: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const chunk of stream) {
    text += decoder.decode(chunk, { stream: true });
    if (text.length > 2 * KEPT_MESSAGE_CHARACTERS) text = lastWords(text, KEPT_MESSAGE_CHARACTERS);
  }
  return text;
}

/** A terminal that we provide, for a program that must outlive the user's. */
export interface PseudoTerminal {
  readonly options: { readonly cols: number; readonly rows: number; data(terminal: unknown, output: Uint8Array): void };
  /** Takes the way to the program that has been started with `options`. */
  adopt(terminal: TerminalInput): void;
}

export interface TerminalInput {
  readonly closed: boolean;
  write(keys: string | Uint8Array): void;
  resize(columns: number, rows: number): void;
  close(): void;
}

export interface AttachOptions extends Omit<RunOptions, "input"> {
  readonly terminal?: PseudoTerminal;
}

/** Starts a program on `terminal`, or else on our own stdin, stdout and stderr. */
export function startAttached(argv: readonly string[], { terminal, ...options }: AttachOptions = {}): Bun.Subprocess {
  const env = { ...process.env, ...options.env };
  if (!terminal) return spawn(argv, { ...options, env, stdin: "inherit", stdout: "inherit", stderr: "inherit" });
  const child = spawn(argv, { ...options, env, terminal: terminal.options });
  if (child.terminal) terminal.adopt(child.terminal);
  return child;
}

export function commandFailure(argv: readonly string[], result: Omit<RunResult, "stdout">): PatchlabError {
  const command = displayCommand(argv.map((word) => (word.includes("\n") ? "…" : word)));
  return new PatchlabError(`${command} exited with ${result.exitCode}\n${lastLines(result.stderr, 15)}`.trimEnd());
}

/** The argv for one of our own commands. */
export function ownCommand(...args: readonly string[]): string[] {
  const self = Bun.isStandaloneExecutable ? [] : ["--no-env-file", "--config=/dev/null", Bun.main];
  return [process.execPath, ...self, ...args];
}

/** Starts one of our own hidden commands, which outlives us. `request` reaches it as JSON on stdin. */
export function startDetached<Out extends Bun.Spawn.Readable>(
  args: readonly string[],
  request: unknown,
  output: { readonly stdout: Out; readonly stderr: Bun.Spawn.Readable },
): Bun.Subprocess<Bun.Spawn.Writable, Out, Bun.Spawn.Readable> {
  return spawn(ownCommand(...args), {
    cwd: "/",
    detached: true,
    stdin: Buffer.from(JSON.stringify(request)),
    ...output,
  });
}

export function spawn<In extends Bun.Spawn.Writable, Out extends Bun.Spawn.Readable, Err extends Bun.Spawn.Readable>(
  argv: readonly string[],
  options: Bun.Spawn.SpawnOptions<In, Out, Err>,
): Bun.Subprocess<In, Out, Err> {
  trace(`${options.cwd ?? "."} $ ${displayCommand(argv.map((word) => word.replace(/\n.*/s, "…")))}`);
  options.signal?.throwIfAborted();
  try {
    return Bun.spawn([...argv], options);
  } catch (cause) {
    if (!hasErrorCode(cause, "ENOENT") || Bun.which(argv[0] ?? "")) throw cause;
    throw new PatchlabError(`${argv[0]} was not found`, { hints: [`Install ${argv[0]} and put it on PATH`], cause });
  }
}
