import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { hasErrorCode } from "../../../support/errors.ts";
import { readEnd } from "../../../support/process.ts";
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
  /** Node's kind, as a pipe of Bun's own that is being read keeps the process from exiting. */
  private readonly child: ChildProcessWithoutNullStreams;
  private isNeeded = true;

  constructor(commandFor: (argv: readonly string[]) => string[], serveArguments: readonly string[]) {
    const command = commandFor(shellScript(`script=; ${READ_SCRIPT}`, ...serveArguments));
    const [shell = "", ...args] = shellScript(SAY_BYE, ...command);
    this.child = spawn(shell, args, { detached: true });
    // A broken connection shows in the end of its frames.
    this.child.stdin.on("error", () => {});
    this.frames = readFrames(this.child.stdout);
    this.messages = readEnd(this.child.stderr);
    this.write(`${serveScript}.\n`);
  }

  send(line: string, bytes?: Uint8Array): void {
    this.write(`${line}\n`, ...(bytes ? [bytes, "whole\n"] : []));
  }

  /** Whether it keeps this process from exiting. */
  setNeeded(isNeeded: boolean): void {
    // Bun counts these calls on a pipe, so they must take turns.
    if (isNeeded === this.isNeeded) return;
    this.isNeeded = isNeeded;
    const { child } = this;
    for (const part of [child, child.stdout as Socket, child.stderr as Socket]) {
      if (isNeeded) part.ref();
      else part.unref();
    }
  }

  /** The pod lets go of the programs. */
  close(): void {
    this.setNeeded(false);
    this.child.stdin.end();
  }

  /** The pod keeps the programs for the next connection. */
  cut(): void {
    const { pid, exitCode, signalCode } = this.child;
    try {
      if (pid && exitCode === null && !signalCode) process.kill(-pid, "SIGKILL");
    } catch (error) {
      if (!hasErrorCode(error, "ESRCH", "EPERM")) throw error;
    }
  }

  private write(...parts: readonly (string | Uint8Array)[]): void {
    for (const part of parts) this.child.stdin.write(part);
  }
}
