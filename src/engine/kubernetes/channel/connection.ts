import { hasErrorCode } from "../../../support/errors.ts";
import { readEnd, spawn } from "../../../support/process.ts";
import { shellScript } from "../../../support/runner.ts";
import { type Frame, readFrames } from "./frames.ts";
import serveScript from "./serve.sh" with { type: "text" };

/**
 * The pod cannot tell a cut connection, after which it must wait, from a patchlab that was killed. So a shell outlives
 * us to say `bye`. Whichever side ends, all of its process group does.
 */
const SAY_BYE = `{ cat; printf '\\nbye\\n'; exec >&-; sleep 5; kill -s KILL -- -$$; } | { "$@"; kill -s KILL -- -$$; }`;
/** The command of an exec is part of its URL, which proxies limit and the cluster logs. So the script comes on stdin. */
const READ_SCRIPT = `while IFS= read -r line; do [ "$line" != . ] || { eval "$script"; exit; }; script="$script$line
"; done`;

/** One run of the command that reaches into the pod. How it ends says nothing about the programs there. */
export class Connection {
  readonly frames: AsyncIterable<Frame>;
  /** What the command itself has printed, once it has ended. */
  readonly messages: Promise<string>;
  private readonly child: Bun.Subprocess<"pipe", "pipe", "pipe">;

  constructor(commandFor: (argv: readonly string[]) => string[], serveArguments: readonly string[]) {
    const command = commandFor(shellScript(`script=; ${READ_SCRIPT}`, ...serveArguments));
    const options = { stdin: "pipe", stdout: "pipe", stderr: "pipe", detached: true, env: process.env } as const;
    this.child = spawn(shellScript(SAY_BYE, ...command), options);
    this.frames = readFrames(this.child.stdout);
    this.messages = readEnd(this.child.stderr);
    this.write(`${serveScript}.\n`);
  }

  send(line: string, bytes?: Uint8Array): void {
    this.write(`${line}\n`, ...(bytes ? [bytes, "whole\n"] : []));
  }

  /** Whether it keeps this process from exiting. */
  setNeeded(isNeeded: boolean): void {
    if (isNeeded) this.child.ref();
    else this.child.unref();
  }

  /** The pod lets go of the programs. */
  close(): void {
    this.child.unref();
    void this.ignoringFailure(() => this.child.stdin.end());
  }

  /** The pod keeps the programs for the next connection. */
  cut(): void {
    try {
      if (this.child.exitCode === null && !this.child.signalCode) process.kill(-this.child.pid, "SIGKILL");
    } catch (error) {
      if (!hasErrorCode(error, "ESRCH", "EPERM")) throw error;
    }
  }

  private write(...parts: readonly (string | Uint8Array)[]): void {
    const { stdin } = this.child;
    for (const part of parts) void this.ignoringFailure(() => stdin.write(part));
    void this.ignoringFailure(() => stdin.flush());
  }

  /** A broken connection shows in the end of its frames. */
  private async ignoringFailure(write: () => unknown): Promise<void> {
    try {
      await write();
    } catch {}
  }
}
