import { type Child, finish, type RunOptions, type RunResult, readEnd } from "./process.ts";

const PIPE_GRACE_MS = 200;
const MOST_UNTRUSTED_BYTES = 16 * 1024 ** 2;

/** Somewhere that programs run: git in one repository, or a container. */
export abstract class Runner {
  abstract start(argv: readonly string[], options?: RunOptions): Child;
  abstract failure(argv: readonly string[], result: RunResult): Error;

  /** For a program whose exit code is an answer, not a failure. */
  attempt(argv: readonly string[], options?: RunOptions): Promise<RunResult> {
    return finish(this.start(argv, options));
  }

  async succeeds(argv: readonly string[], options?: RunOptions): Promise<boolean> {
    return (await this.attempt(argv, options)).exitCode === 0;
  }

  async bytes(argv: readonly string[], options?: RunOptions): Promise<Buffer> {
    const result = await this.attempt(argv, options);
    if (result.exitCode !== 0) throw this.failure(argv, result);
    return result.stdout;
  }

  /** The output without its final line feed. */
  async text(argv: readonly string[], options?: RunOptions): Promise<string> {
    return (await this.bytes(argv, options)).toString().replace(/\n$/, "");
  }

  async lines(argv: readonly string[], options?: RunOptions): Promise<string[]> {
    return (await this.text(argv, options)).split("\n").filter(Boolean);
  }

  /** Streams a program's output into `sink`, and returns the program's stderr. */
  async pipe(
    argv: readonly string[],
    options: RunOptions,
    sink: (output: ReadableStream<Uint8Array>) => Promise<unknown>,
  ): Promise<string> {
    const source = this.start(argv, options);
    const messages = readEnd(source.stderr);
    const [outcome] = await Promise.allSettled([sink(source.stdout)]);
    if (outcome.status === "rejected") await Promise.race([source.exited, Bun.sleep(PIPE_GRACE_MS)]);
    // When both fail, the source's failure is the cause, unless it only lost its reader.
    const failedFirst = source.exitCode !== null && source.exitCode !== 0 && !/broken pipe/i.test(await messages);
    if (outcome.status === "rejected" && !failedFirst) {
      source.kill();
      throw outcome.reason;
    }
    const result = { exitCode: await source.exited, stdout: Buffer.alloc(0), stderr: await messages };
    if (result.exitCode !== 0) throw this.failure(argv, result);
    return result.stderr;
  }
}

/** A place that decides for itself how much it prints. More than we will hold is an error, unless it is piped. */
export abstract class UntrustedRunner extends Runner {
  override attempt(argv: readonly string[], options?: RunOptions): Promise<RunResult> {
    return finish(this.start(argv, options), MOST_UNTRUSTED_BYTES);
  }
}

/** The argv that runs a shell script with arguments, which reach it as data. */
export function shellScript(script: string, ...args: readonly string[]): string[] {
  return ["/bin/sh", "-c", script, "sh", ...args];
}

/** Within single quotes a shell takes every character as text. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function exportLines(environment: Readonly<Record<string, string>>): string {
  return Object.entries(environment)
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value]) => `export ${name}=${shellWord(value)}\n`)
    .join("");
}
