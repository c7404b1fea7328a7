// Makes the tests' patchlab meet a fault at one of its steps: the programs that it starts and the files that it writes.

import { appendFileSync, closeSync, openSync, writeSync } from "node:fs";
import { hasErrorCode } from "../../../src/support/errors.ts";
import { traceChannel } from "../../../src/support/trace.ts";

export interface Fault {
  readonly kind: "kill" | "kill with children" | "Ctrl-C" | "full disk";
  /** Counted from 0, or else the first step that has this text. */
  readonly step: number | string;
  /** Lets the fault fall inside the step. */
  readonly delayMs?: number;
  /** The file that is to fill its disk. */
  readonly filler?: string;
}

export function faultVariables(fault: Fault): Record<string, string> {
  return { LOCAL_FAULT: JSON.stringify(fault) };
}

/** `LOCAL_STEPS` names a file that gets a line for each step. */
export function plantFault(): void {
  const { LOCAL_FAULT, LOCAL_STEPS } = process.env;
  delete process.env.LOCAL_FAULT;
  let fault: Fault | undefined = LOCAL_FAULT ? JSON.parse(LOCAL_FAULT) : undefined;
  if (!fault && !LOCAL_STEPS) return;
  let count = 0;
  traceChannel.subscribe((message) => {
    if (LOCAL_STEPS) appendFileSync(LOCAL_STEPS, `${JSON.stringify(message)}\n`);
    const due = fault;
    if (!due || !(typeof due.step === "string" ? String(message).includes(due.step) : due.step === count++)) return;
    fault = undefined;
    if (due.delayMs) setTimeout(() => strike(due), due.delayMs).unref();
    else strike(due);
  });
}

function strike({ kind, filler = "" }: Fault): void {
  if (kind === "full disk") {
    fillDisk(filler);
    return;
  }
  if (kind === "kill with children") for (const pid of freezeDescendants(process.pid)) signal(pid, "SIGKILL");
  process.kill(process.pid, kind === "Ctrl-C" ? "SIGINT" : "SIGKILL");
}

/** Each is stopped before its children are listed, so that none gets away. */
function freezeDescendants(parent: number): number[] {
  const listing = Bun.spawnSync(["pgrep", "-P", String(parent)]);
  const children = listing.stdout.toString().split("\n").filter(Boolean).map(Number);
  for (const pid of children) signal(pid, "SIGSTOP");
  return [...children, ...children.flatMap(freezeDescendants)];
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended by itself.
  }
}

/** Writes at most 64 MiB, so that it cannot fill a real disk. */
export function fillDisk(filler: string): void {
  const file = openSync(filler, "a");
  try {
    for (let count = 0; count < 64; count++) writeSync(file, new Uint8Array(2 ** 20));
  } catch (error) {
    if (!hasErrorCode(error, "ENOSPC")) throw error;
  } finally {
    closeSync(file);
  }
}
