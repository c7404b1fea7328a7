// A failed step of set-up in words, for the user and for the agent.

import { lastLines, stripControlCodes } from "../../support/text.ts";
import type { SetupFailure } from "../state/plan.ts";

const KILLED = 137;
const KEPT_LINES = 15;
const KEPT_CHARACTERS = 4000;

const LACKS_COMPILER =
  /\b(gcc|g\+\+|cc|c\+\+|make)\W* (command )?(not found|failed: No such file)|not found: make|\.h: No such file|pg_config executable/i;

const LACKS_LOGIN = /\bE?40[13]\b|unauthori[sz]ed|authentication|no token found/i;

export function keptOutput(output: string): string {
  return stripControlCodes(lastLines(output, KEPT_LINES)).slice(-KEPT_CHARACTERS);
}

export function describeSetupFailure({ title, exitCode }: SetupFailure): string {
  const how = exitCode === KILLED ? "was killed, most likely for lack of memory" : `exited with ${exitCode}`;
  return `Set-up ${how}: ${title}`;
}

export function adviceOn({ output }: SetupFailure): string[] {
  const advice = [
    "Set-up failed. The sandbox starts anyway, but the project's tests may not run in it",
    LACKS_COMPILER.test(output) &&
      'It may need a compiler or headers. Add them in .patchlab.json: { "system_packages": ["build-essential"] }',
    LACKS_LOGIN.test(output) &&
      "A registry may want your login. Give it to set-up alone with --setup-secret ~/.npmrc, or --setup-env NAME",
    /\bsudo\b|are you root/.test(output) && "Set-up has no root. List system_packages in .patchlab.json instead",
    "Give another command with --setup CMD, or skip it with --no-install",
  ];
  return advice.filter((line) => line !== false);
}

/** Nothing when set-up succeeded. */
export function setupFailureNote(failures: readonly SetupFailure[]): string | undefined {
  if (failures.length === 0) return undefined;
  const steps = failures.map(
    (step) =>
      `${describeSetupFailure(step)}\nIt ran in ${step.folder}, and ended with:\n<output>\n${step.output}\n</output>`,
  );
  return [
    "Set-up failed in this sandbox, so some of the project's dependencies may be missing.",
    ...steps,
    "If that keeps you from running the tests, say so in your answer. Do not change the project to hide it.",
  ].join("\n\n");
}
