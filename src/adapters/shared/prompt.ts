import type { TurnRequest } from "../../tools/turn.ts";

/** For a tool with no flag that attaches a file. The agent reads them itself. */
export function promptWithFiles({ prompt, files }: TurnRequest): string {
  if (files.length === 0) return prompt;
  return [prompt, "", "Read these files, which come with the task:", ...files.map((path) => `- ${path}`)].join("\n");
}
