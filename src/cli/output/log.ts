import { styleText } from "node:util";
import { createConsola, LogLevels, type LogObject } from "consola/core";
import { stripControlCodes } from "../../support/text.ts";

type Style = Parameters<typeof styleText>[0];

const PREFIXES: Readonly<Record<string, readonly [string, Style]>> = {
  error: ["error: ", "red"],
  warn: ["warning: ", "yellow"],
  debug: ["debug: ", "gray"],
};

/** Messages go to stderr, as plain text: they often quote file names and output from the container. */
export const log = createConsola({
  level: process.env.PATCHLAB_VERBOSE ? LogLevels.debug : LogLevels.info,
  throttle: 0,
  reporters: [{ log: writeMessage }],
});

export function enableVerbose(): void {
  log.level = LogLevels.debug;
}

export function usesColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

/** Writes a command's answer to stdout, ending it with a line feed. A pipe gets it unchanged. */
export function print(text: string): void {
  const shown = process.stdout.isTTY ? stripControlCodes(text) : text;
  process.stdout.write(shown.endsWith("\n") ? shown : `${shown}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

const CLEAR_LINE = "\r\u001b[2K";
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Runs a slow step under a spinner on a terminal, and after a plain line elsewhere. */
export async function withProgress<T>(label: string, step: () => Promise<T>): Promise<T> {
  if (!usesColour(process.stderr) || log.level >= LogLevels.debug) {
    log.info(label);
    return step();
  }
  const started = Date.now();
  let frame = 0;
  const timer = setInterval(() => {
    const line = `${SPINNER[frame++ % SPINNER.length]} ${label} (${Math.round((Date.now() - started) / 1000)}s)`;
    process.stderr.write(CLEAR_LINE + stripControlCodes(line).slice(0, (process.stderr.columns || 80) - 1));
  }, 100);
  try {
    return await step();
  } finally {
    clearInterval(timer);
    process.stderr.write(CLEAR_LINE);
  }
}

function writeMessage({ type, args }: LogObject): void {
  const [prefix, style] = PREFIXES[type] ?? ["", "reset"];
  const lead = usesColour(process.stderr) ? CLEAR_LINE + styleText(style, prefix, { validateStream: false }) : prefix;
  process.stderr.write(`${lead}${stripControlCodes(args.join(" "))}\n`);
}
