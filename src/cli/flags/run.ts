// The flags of an unattended run, which `create`, `resume` and `compare` share.

import type { Rules } from "../../runs/request.ts";
import { UsageError } from "../../support/errors.ts";
import type { Arguments } from "../command.ts";
import { inGroup } from "../command.ts";
import { parseCount, parseDollars, parseDuration, parseTokens } from "./values.ts";

const DEFAULT_ATTEMPTS = 2;
const MOST_ATTEMPTS = 100;
/** A first run builds its image, however short the task. */
const LEAST_PREPARATION_MS = 5 * 60_000;

export const RUN_GROUP = "Unattended runs";

export const RUN_FLAGS = inGroup(RUN_GROUP, {
  verify: { type: "string", valueHint: "COMMAND", description: "A shell command that must pass in the sandbox" },
  attempts: {
    type: "string",
    valueHint: "N",
    description: `Tries that each model gets at passing --verify, ${DEFAULT_ATTEMPTS} by default`,
  },
  "max-cost": { type: "string", valueHint: "USD", description: "Start no model request after spending this much" },
  "max-tokens": { type: "string", valueHint: "N", description: "The same in tokens, such as 500k" },
  timeout: {
    type: "string",
    valueHint: "DURATION",
    description: "Stop the run after this long, such as 10m, and keep its work",
  },
  "idle-timeout": { type: "string", valueHint: "DURATION", description: "Stop an agent or check silent for this long" },
  report: { type: "string", valueHint: "FILE", description: "Write the outcome as JSON, whatever it is" },
});

export function readRunFlags(args: Arguments<typeof RUN_FLAGS>): Rules {
  const read = (name: keyof typeof RUN_FLAGS, parse: (flag: string, text: string) => number): number | undefined =>
    args[name] === undefined ? undefined : parse(`--${name}`, args[name]);
  if (args.verify?.trim() === "") throw new UsageError("The command after --verify is empty, and would always pass");
  if (args.attempts !== undefined && args.verify === undefined)
    throw new UsageError("--attempts needs --verify", "Only a failed check leads to another attempt");
  const timeoutMs = read("timeout", parseDuration);
  return {
    check: args.verify,
    attempts: read("attempts", (flag, text) => parseCount(flag, text, MOST_ATTEMPTS)) ?? DEFAULT_ATTEMPTS,
    caps: { cost: read("max-cost", parseDollars), tokens: read("max-tokens", parseTokens) },
    timeoutMs,
    preparationMs: timeoutMs && Math.max(timeoutMs, LEAST_PREPARATION_MS),
    idleMs: read("idle-timeout", parseDuration),
  };
}
