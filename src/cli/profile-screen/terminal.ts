import type { Key } from "node:readline";
import { isCancel } from "@clack/prompts";
import { CancelledError } from "../../support/errors.ts";

/** Prompts draw on stderr, like every other message. */
export const output = process.stderr;

/** Borrows the terminal's alternate screen, so that the user gets their own back as they left it. */
export function openScreen(): Disposable {
  output.write("\u001b[?1049h");
  return { [Symbol.dispose]: () => output.write("\u001b[?1049l") };
}

/** A terminal that was given no size reports none. */
export function screenWidth(): number {
  return output.columns || 80;
}

export function clearScreen(): void {
  output.write("\u001b[H\u001b[2J");
}

/** clack treats Escape and Ctrl-C alike. Here Escape steps back, as `undefined`, and Ctrl-C ends the program. */
export async function ask<T>(prompt: Promise<T>): Promise<Exclude<T, symbol> | undefined> {
  let wasEscape = false;
  const watch = (_: unknown, key: Key): void => {
    wasEscape = key.name === "escape";
  };
  process.stdin.on("keypress", watch);
  const answer = await prompt.finally(() => process.stdin.off("keypress", watch));
  if (!isCancel(answer)) return answer as Exclude<T, symbol>;
  if (wasEscape) return undefined;
  throw new CancelledError();
}
