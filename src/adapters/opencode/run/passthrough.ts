import { isModel } from "../../../opencode/model-choice.ts";
import { UsageError } from "../../../support/errors.ts";
import type { Launch } from "../../../tools/tool.ts";

/** The user's OpenCode flags. Those that the two versions spell differently, or that we need, are taken out. */
export interface Choices {
  readonly model?: string;
  readonly variant?: string;
  readonly agent?: string;
  readonly session?: string;
  readonly wantsJson: boolean;
  readonly otherFlags: readonly string[];
}

const TAKEN = new Map(
  Object.entries({
    "--model": "model",
    "-m": "model",
    "--variant": "variant",
    "--agent": "agent",
    "--session": "session",
    "-s": "session",
    "--format": "format",
  }),
);

const FILE_ADVICE = "Attach files with --prompt-file";
const REFUSED = new Map(
  Object.entries({
    "--": "Give the prompt with -p",
    run: "Give the prompt with -p",
    "--file": FILE_ADVICE,
    "-f": FILE_ADVICE,
  }),
);
const REFUSED_WITH_PROMPT = new Map(
  Object.entries({
    "--auto": "A prompt always runs with it",
    "--continue": "patchlab resume continues the conversation",
    "-c": "patchlab resume continues the conversation",
  }),
);

export function parseChoices({ mode, passthrough, model, agent }: Launch): Choices {
  const taken = new Map<string, string>();
  const otherFlags: string[] = [];
  const words = passthrough.values();
  for (const word of words) {
    const [, flag = word, joined] = /^(-[^=]*)=(.*)$/s.exec(word) ?? [];
    const advice = REFUSED.get(flag) ?? (mode === "prompt" ? REFUSED_WITH_PROMPT.get(flag) : undefined);
    if (advice) throw new UsageError(`--passthrough cannot carry ${flag}`, advice);
    const name = TAKEN.get(flag);
    if (!name) {
      otherFlags.push(word);
      continue;
    }
    const value = joined ?? words.next().value;
    if (!value) throw new UsageError(`${flag} needs a value`, `Write --passthrough=${flag} --passthrough VALUE`);
    taken.set(name, value);
  }

  const format = taken.get("format");
  if (format && mode !== "prompt") throw new UsageError("OpenCode's --format applies only with -p");
  if (format && !["json", "default"].includes(format)) throw new UsageError("OpenCode's --format is json or default");
  const chosenModel = taken.get("model") ?? model;
  if (chosenModel !== undefined && !isModel(chosenModel)) {
    throw new UsageError(`A model is written provider/model, but got "${chosenModel}"`);
  }
  return {
    model: chosenModel,
    variant: taken.get("variant"),
    agent: taken.get("agent") ?? agent,
    session: taken.get("session"),
    wantsJson: format === "json",
    otherFlags,
  };
}

/** The first of these words that would hold every candidate of a run to one model or conversation. */
export function findPinningFlag(passthrough: readonly string[]): string | undefined {
  const flags = passthrough.map((word) => word.replace(/=.*/s, ""));
  return flags.find((flag) => TAKEN.has(flag) && TAKEN.get(flag) !== "format");
}
