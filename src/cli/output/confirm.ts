import { CancelledError } from "../../support/errors.ts";

export function canPrompt(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Asks a yes-or-no question on the terminal. Callers check `canPrompt` first, and otherwise name their flag. */
export async function confirm(message: string): Promise<boolean> {
  const clack = await import("@clack/prompts");
  const answer = await clack.confirm({ message, initialValue: false, output: process.stderr });
  if (typeof answer !== "boolean") throw new CancelledError();
  return answer;
}
