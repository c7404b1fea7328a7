import { once } from "node:events";
import { styleText } from "node:util";
import type { Runner } from "../../support/runner.ts";
import { readLines } from "../../support/streams.ts";
import { stripControlCodes } from "../../support/text.ts";
import { usesColour } from "./log.ts";

const STYLES = [
  [/^(diff |index |--- |\+\+\+ )/, "bold"],
  [/^@@/, "cyan"],
  [/^\+/, "green"],
  [/^-/, "red"],
] as const;

/** A pipe gets git's bytes. A terminal gets colour, and none of the control codes in the agent's files. */
export async function printDiff(git: Runner, args: readonly string[]): Promise<void> {
  await git.pipe(args, {}, async (output) => {
    for await (const part of process.stdout.isTTY ? forTerminal(output) : output) {
      // An error here is a reader that has left, and the rest is dropped.
      if (process.stdout.writable && !process.stdout.write(part)) await once(process.stdout, "drain").catch(() => {});
    }
  });
}

async function* forTerminal(output: ReadableStream<Uint8Array>): AsyncIterable<string> {
  for await (const raw of readLines(output)) {
    // Shown, not removed, so that nothing can hide from the reviewer inside an escape sequence.
    const line = stripControlCodes(raw.replaceAll("\u001b", "^["));
    const style = usesColour(process.stdout) ? STYLES.find(([pattern]) => pattern.test(line))?.[1] : undefined;
    yield `${style ? styleText(style, line, { validateStream: false }) : line}\n`;
  }
}
