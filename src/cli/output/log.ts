// The two streams: a command's answer on stdout, and messages on stderr.

import { styleText } from "node:util";
import { createConsola, LogLevels, type LogObject } from "consola/core";
import { stripControlCodes } from "../../support/text.ts";
import { traceChannel } from "../../support/trace.ts";
import { eraseLiveLines } from "./live-lines.ts";

type Style = Parameters<typeof styleText>[0];

const PREFIXES: Readonly<Record<string, readonly [string, Style]>> = {
  error: ["error: ", "red"],
  warn: ["warning: ", "yellow"],
  debug: ["debug: ", "gray"],
};

/** For each stream whose reader is behind, the latest write. */
const unwritten = new Map<NodeJS.WriteStream, Promise<unknown>>();

/** Messages are plain text: they often quote file names and output from the container. */
export const log = createConsola({ level: LogLevels.info, throttle: 0, reporters: [{ log: writeMessage }] });

if (process.env.PATCHLAB_VERBOSE) enableVerbose();

export function enableVerbose(): void {
  if (isVerbose()) return;
  log.level = LogLevels.debug;
  traceChannel.subscribe((message) => log.debug(message));
}

export function usesColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

/** Whether progress can be redrawn in place. Otherwise it is told in plain lines. */
export function canRedraw(): boolean {
  return usesColour(process.stderr) && !isVerbose();
}

/** Writes a command's answer to stdout, ending it with a line feed. A pipe gets it unchanged. */
export function print(text: string): void {
  const shown = process.stdout.isTTY ? stripControlCodes(text) : text;
  write(process.stdout, shown.endsWith("\n") ? shown : `${shown}\n`);
}

/** For lines with colours of ours, whose text is clean already. */
export function printOwnLines(lines: readonly string[]): void {
  write(process.stdout, `${lines.join("\n")}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Resolves when both streams have taken all that was written, or have lost their reader. */
export function backlog(): Promise<unknown> | undefined {
  return unwritten.size > 0 ? Promise.all(unwritten.values()) : undefined;
}

function write(stream: NodeJS.WriteStream, text: string): void {
  const { promise, resolve } = Promise.withResolvers<unknown>();
  if (stream.write(text, resolve)) return;
  unwritten.set(stream, promise);
  void promise.then(() => unwritten.get(stream) === promise && unwritten.delete(stream));
}

export function isVerbose(): boolean {
  return log.level >= LogLevels.debug;
}

function writeMessage({ type, args }: LogObject): void {
  const [prefix, style] = PREFIXES[type] ?? ["", "reset"];
  const lead = usesColour(process.stderr) ? styleText(style, prefix, { validateStream: false }) : prefix;
  eraseLiveLines();
  write(process.stderr, `${lead}${stripControlCodes(args.join(" "))}\n`);
}
