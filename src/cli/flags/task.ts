// The flags that say what the agent is asked, and what it is given to read.

import { statSync } from "node:fs";
import type { ContextFiles } from "../../sandbox/provision/context.ts";
import { nameContextFiles } from "../../sandbox/provision/context.ts";
import { foreignEncodingOf, readSample } from "../../support/encoding.ts";
import { UsageError } from "../../support/errors.ts";
import type { Arguments } from "../command.ts";
import { inGroup } from "../command.ts";
import { log } from "../output/log.ts";

const STDIN = "-";
const LONGEST_PROMPT_BYTES = 16 * 1024 ** 2;

export const TASK_FLAGS = inGroup("Task", {
  prompt: {
    type: "string",
    alias: "p",
    bare: STDIN,
    valueHint: "TEXT",
    description: "Run one prompt instead of the TUI; alone or as - it reads stdin",
  },
  "prompt-file": {
    type: "string",
    multiple: true,
    valueHint: "FILE",
    description: "Attach a file to the prompt (repeatable)",
  },
  context: {
    type: "string",
    multiple: true,
    valueHint: "PATH",
    description: "Copy a file or folder to ~/context (repeatable)",
  },
  passthrough: {
    type: "string",
    multiple: true,
    valueHint: "WORD",
    description: "Pass one word to the tool (repeatable); write --passthrough=--flag",
  },
});

export interface Task {
  readonly prompt?: string;
  readonly promptFiles: readonly string[];
  readonly context: ContextFiles;
}

export async function readTaskFlags(args: Arguments<typeof TASK_FLAGS>): Promise<Task> {
  const promptFiles = args["prompt-file"];
  const folder = promptFiles.find((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  if (folder)
    throw new UsageError(`--prompt-file takes a file, and ${folder} is a folder`, "Pass a folder with --context");
  const context = nameContextFiles([...args.context, ...promptFiles]);
  for (const path of promptFiles) refuseForeignEncoding(await readSample(path), path);
  return {
    context,
    promptFiles,
    prompt: args.prompt === undefined ? undefined : await readPrompt(args.prompt),
  };
}

async function readPrompt(value: string): Promise<string> {
  const prompt = value === STDIN ? await readStdin() : value;
  if (prompt.trim() === "") throw new UsageError("The prompt is empty", "Give it after -p, or on stdin");
  return prompt;
}

async function readStdin(): Promise<string> {
  if (process.stdin.isTTY) log.info("Type the prompt, and end it with Ctrl-D");
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of Bun.stdin.stream()) {
    size += chunk.length;
    if (size > LONGEST_PROMPT_BYTES)
      throw new UsageError("The prompt is longer than 16 MiB", "Pass large input with --context");
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  refuseForeignEncoding(bytes, "The prompt on stdin");
  return new TextDecoder().decode(bytes);
}

/** The tool would read such text as UTF-8, and the model would get it garbled. An image or a PDF passes. */
function refuseForeignEncoding(bytes: Uint8Array, subject: string): void {
  const encoding = foreignEncodingOf(bytes);
  if (!encoding) return;
  throw new UsageError(
    `${subject} is not UTF-8 text: it looks like ${encoding}`,
    "Save it as UTF-8, or hand the file over as it is with --context",
  );
}
