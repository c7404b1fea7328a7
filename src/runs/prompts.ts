import type { CheckResult } from "./check.ts";

export function synthesisPrompt(request: string): string {
  const instruction =
    "You stopped without writing a reply. Use no more tools. In plain text, give your answer and say what you changed.";
  return `${instruction}\n\nThe request was:\n${request}`;
}

export function checkFailurePrompt(command: string, { exitCode, output }: CheckResult): string {
  return [
    `The work so far fails its check, which exited with ${exitCode}. The check is this command:\n${command}`,
    `Its output ended with:\n<check-output>\n${output}\n</check-output>`,
    "Fix the cause, so that the check passes. Do not weaken, skip or delete tests to get there.",
  ].join("\n\n");
}
