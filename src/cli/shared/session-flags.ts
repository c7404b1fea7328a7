// The flags that `create` and `resume` share.

import { statSync } from "node:fs";
import { resolveProfile } from "../../profiles/profiles.ts";
import type { Candidate, Rules } from "../../runs/plan.ts";
import { readContext } from "../../sandbox/context.ts";
import type { OpenRequest } from "../../sandbox/resume.ts";
import { UsageError } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import type { Launch } from "../../tools/tool.ts";
import type { Arguments } from "../command.ts";
import { NETWORK_FLAGS, readNetworkFlags } from "./network-flags.ts";
import { RUN_FLAGS, readCandidates, readRunFlags } from "./run-flags.ts";

const STDIN = "-";
const LONGEST_PROMPT_BYTES = 16 * 1024 ** 2;

export const SESSION_FLAGS = {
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
  model: {
    type: "string",
    alias: "m",
    valueHint: "PROVIDER/MODEL",
    description: "The model, optionally with #variant",
  },
  profile: { type: "string", valueHint: "NAME", description: "Run on a model profile's agent and model" },
  passthrough: {
    type: "string",
    multiple: true,
    valueHint: "WORD",
    description: "Pass one word to the tool (repeatable); write --passthrough=--flag",
  },
  interactive: {
    type: "boolean",
    default: true,
    description: "Open the TUI",
    negativeDescription: "Start no agent, and print the sandbox's id",
  },
  escalate: {
    type: "string",
    valueHint: "A,B,C",
    description: "Profiles or models to try in turn, until one succeeds",
  },
  ...RUN_FLAGS,
  ...NETWORK_FLAGS,
} as const;

export interface SessionWishes extends Omit<OpenRequest, "signal"> {
  readonly prompt?: string;
  readonly promptFiles: readonly string[];
  readonly rules: Rules;
  readonly candidates: readonly Candidate[];
}

type SessionArguments = Arguments<typeof SESSION_FLAGS>;

const PROMPT_ONLY = ["verify", "attempts", "escalate", "idle-timeout", "report"] as const;

export async function readSessionFlags(args: SessionArguments): Promise<SessionWishes> {
  const { passthrough, "prompt-file": promptFiles } = args;
  const mode = modeOf(args);
  const candidates = await candidatesOf(args);
  const folder = promptFiles.find((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  if (folder)
    throw new UsageError(`--prompt-file takes a file, and ${folder} is a folder`, "Pass a folder with --context");
  return {
    launch: { mode, passthrough, agent: candidates[0]?.agent, model: candidates[0]?.model },
    network: readNetworkFlags(args),
    rules: readRunFlags(args),
    candidates,
    context: await readContext([...args.context, ...promptFiles]),
    promptFiles,
    prompt: args.prompt === undefined ? undefined : await readPrompt(args.prompt),
  };
}

async function candidatesOf({ escalate, model, profile, passthrough }: SessionArguments): Promise<Candidate[]> {
  if (escalate === undefined) {
    const resolved = profile === undefined ? undefined : await resolveProfile(profile);
    return [{ name: model ?? profile, agent: resolved?.agent, model: model ?? resolved?.model }];
  }
  if (model !== undefined || profile !== undefined)
    throw new UsageError("--escalate cannot be combined with --model or --profile", "Put that one first in its list");
  return readCandidates("--escalate", escalate, passthrough);
}

function modeOf(args: SessionArguments): Launch["mode"] {
  if (args.prompt !== undefined) {
    if (!args.interactive)
      throw new UsageError("--prompt cannot be combined with --no-interactive", "A prompt alone opens no TUI");
    return "prompt";
  }
  const unattended = PROMPT_ONLY.find((name) => args[name] !== undefined);
  if (unattended) throw new UsageError(`--${unattended} needs a prompt`, "Add -p");
  if (args["prompt-file"].length > 0)
    throw new UsageError("--prompt-file needs a prompt", "Add -p, or copy the file with --context");
  if (!args.interactive) {
    const given = {
      "--passthrough": args.passthrough[0],
      "--model": args.model,
      "--profile": args.profile,
      "--timeout": args.timeout,
    };
    const [idle] = Object.entries(given).find(([, value]) => value !== undefined) ?? [];
    if (idle)
      throw new UsageError(
        `${idle} has no effect with --no-interactive, which starts no agent`,
        "Leave that out, or use -p",
      );
    return "none";
  }
  if (process.stdin.isTTY && process.stdout.isTTY) return "interactive";
  throw new UsageError(
    "The TUI needs a terminal",
    "Run a prompt with -p, or only prepare the sandbox with --no-interactive",
  );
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
  return new TextDecoder().decode(Buffer.concat(chunks));
}
