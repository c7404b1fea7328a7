import { CancelledError } from "../../support/errors.ts";
import type { Confirm } from "../../support/events.ts";

export function canPrompt(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Nothing without a terminal. */
export function terminalConfirm(): Confirm | undefined {
  return canPrompt() ? confirm : undefined;
}

async function confirm(message: string): Promise<boolean> {
  const clack = await import("@clack/prompts");
  const answer = await clack.confirm({ message, initialValue: false, output: process.stderr });
  if (typeof answer !== "boolean") throw new CancelledError();
  return answer;
}
