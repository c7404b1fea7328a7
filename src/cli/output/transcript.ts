// A session's log as people read it.

import { describeSpending } from "../../runs/report/wording.ts";
import type { LogEntry } from "../../sandbox/log/entries.ts";
import { lastLines } from "../../support/text.ts";

const PREFIXES = { info: "", warning: "warning: ", error: "error: " } as const;

/** Nothing for an entry that only scripts want. */
export function formatEntry(entry: LogEntry): string | undefined {
  switch (entry.kind) {
    case "started":
      return `${entry.session > 1 ? "\n" : ""}== Session ${entry.session}, ${entry.tool}, ${localTime(entry.time)}`;
    case "model":
      return `Model: ${entry.name}`;
    case "prompt":
      return `\n${indented(entry.text, "| ")}\n`;
    case "text":
      return entry.text.trim();
    case "output":
      return entry.text;
    case "action":
      return withOutput(`> ${entry.summary.trim().replaceAll("\n", "\n> ")}${describeEnding(entry)}`, entry.output);
    case "check": {
      const result = entry.passed ? "passed" : `failed with exit code ${entry.exitCode}`;
      return withOutput(
        `\nThe check ${result}: ${entry.command}`,
        entry.passed ? lastLines(entry.output, 3) : entry.output,
      );
    }
    case "message":
      return PREFIXES[entry.level] + entry.text;
    case "ended":
      return `\n== Session ${entry.session} ${entry.status === "completed" || entry.status === "failed" ? `ended with exit code ${entry.exitCode}` : entry.status}${entry.tokens ? `; spent ${describeSpending(entry)}` : ""}`;
    case "usage":
      return undefined;
  }
}

function describeEnding({ exitCode, hasFailed }: LogEntry & { kind: "action" }): string {
  if (exitCode !== undefined) return ` (exit code ${exitCode})`;
  return hasFailed ? " (failed)" : "";
}

function withOutput(heading: string, output: string | undefined): string {
  return output?.trim() ? `${heading}\n${indented(output, "    ")}` : heading;
}

function indented(text: string, prefix: string): string {
  return text.trimEnd().replace(/^/gm, prefix);
}

/** Swedish is written as ISO 8601, in the local time zone. */
function localTime(time: string): string {
  return new Date(time).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}
