// The words of `--passthrough`.
import { UsageError } from "../../support/errors.ts";
import type { Launch } from "../../tools/tool.ts";
import type { Agent, Selection } from "./agent.ts";

/** Takes a flag and its value out of the words. The last one given counts. */
export function takeFlag(words: readonly string[], names: readonly string[]): { value?: string; rest: string[] } {
  const rest: string[] = [];
  let value: string | undefined;
  const remaining = words.values();
  for (const word of remaining) {
    const [, flag = word, joined] = /^(-[^=]*)=(.*)$/s.exec(word) ?? [];
    if (!names.includes(flag)) {
      rest.push(word);
      continue;
    }
    value = joined ?? remaining.next().value;
    if (!value) throw new UsageError(`${flag} needs a value`, `Write --passthrough=${flag} --passthrough VALUE`);
  }
  return { value, rest };
}

export function readLaunch(agent: Agent, launch: Launch): Selection {
  if (launch.agent !== undefined)
    throw new UsageError(`Profiles are for OpenCode, not for ${agent.displayName}`, "Choose a model with --model");
  const reserved = launch.passthrough
    .map((word) => word.replace(/=.*/s, ""))
    .find((flag) => agent.reservedFlags.includes(flag));
  if (reserved) {
    throw new UsageError(
      `--passthrough cannot carry ${reserved}`,
      "Give the prompt with -p, continue a conversation with patchlab resume, and get JSON with --report",
    );
  }
  const { value, rest } = takeFlag(launch.passthrough, ["--model", "-m"]);
  return { model: value ?? launch.model, flags: rest };
}
