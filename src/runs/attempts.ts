// One candidate's session: the prompt, the check, and the prompt again while the check fails.
import { contextPath } from "../sandbox/provision/context.ts";
import { ExitCode } from "../support/errors.ts";
import { lastLines } from "../support/text.ts";
import { type CheckResult, runCheck } from "./check.ts";
import { checkFailurePrompt } from "./prompts.ts";
import type { Verdict } from "./report/report.ts";
import type { Plan } from "./request.ts";
import { Exchange, type Setting } from "./turn.ts";

const CHECK_LINES_SHOWN = 15;
const COMMAND_NOT_FOUND = 127;

/** Filled in as it goes, so that an attempt that is cut short is still accounted for. */
export interface Attempt {
  readonly exchange: Exchange;
  check?: CheckResult;
  durationMs: number;
}

export interface Assignment extends Setting {
  readonly plan: Plan;
  /** The task, with the handoff when another candidate came before. */
  readonly briefing: string;
  /** How the work that the candidate inherits failed. */
  readonly failedCheck?: CheckResult;
}

/** Adds each attempt to `attempts`, and returns the verdict on the last. */
export async function makeAttempts(assignment: Assignment, attempts: Attempt[]): Promise<Verdict> {
  const { plan, agent, narrator, budget } = assignment;
  for (let number = 1; ; number++) {
    const previous = attempts.at(-1);
    const attempt: Attempt = { exchange: new Exchange(assignment), durationMs: 0 };
    attempts.push(attempt);
    const started = performance.now();
    const verdict = await makeAttempt(assignment, attempt, previous).finally(() => {
      attempt.durationMs = Math.round(performance.now() - started);
    });
    if (verdict.status !== "check failed" || number === plan.rules.attempts || agent.signal.aborted) return verdict;
    if (budget.isSpent) return overBudget(assignment);
    narrator.info(`Attempt ${number + 1} of ${plan.rules.attempts}`);
  }
}

export function overBudget({ budget }: Pick<Setting, "budget">): Verdict {
  const error = `The run has reached ${budget.describeCap()}; its work is kept`;
  return { status: "over budget", exitCode: ExitCode.budgetSpent, error };
}

async function makeAttempt(assignment: Assignment, attempt: Attempt, previous: Attempt | undefined): Promise<Verdict> {
  const { sandbox, plan, briefing, agent, budget } = assignment;
  const { check: command } = plan.rules;
  const { exchange } = attempt;
  const conversation = previous?.exchange.conversation;
  const failedCheck = previous?.check ?? assignment.failedCheck;
  // A tool that keeps no conversation must be told everything again.
  const parts = [!conversation && briefing, command && failedCheck && checkFailurePrompt(command, failedCheck)];
  const files = conversation ? [] : plan.promptFiles.map((path) => contextPath(sandbox, path));
  await exchange.run({ prompt: parts.filter(Boolean).join("\n\n"), files, conversation });

  const isOverBudget = exchange.wasCapped || budget.isOverspent;
  const failure = isOverBudget ? undefined : failureOf(exchange);
  if (failure) return failure;
  if (command !== undefined && !agent.signal.aborted) attempt.check = await checkAloud(assignment, command);
  if (isOverBudget) return overBudget(assignment);
  if (command === undefined) return { status: "completed", exitCode: ExitCode.done };
  if (attempt.check?.passed) return { status: "passed", exitCode: ExitCode.done };
  return { status: "check failed", exitCode: ExitCode.verificationFailed, error: `The check did not pass: ${command}` };
}

function failureOf({ alarm, exitCode, error }: Exchange): Verdict | undefined {
  if (alarm?.kind === "silence") return { status: "timed out", exitCode: ExitCode.timedOut, error: alarm.message };
  if (alarm) return { status: "failed", exitCode: ExitCode.failed, error: alarm.message };
  if (exitCode !== 0) return { status: "failed", exitCode, error: error ?? `The agent exited with ${exitCode}` };
  return undefined;
}

/** Nothing when the run was stopped meanwhile, since a check that was killed proves nothing. */
async function checkAloud(assignment: Assignment, command: string): Promise<CheckResult | undefined> {
  const { sandbox, agent, narrator, idleMs } = assignment;
  narrator.info(`Checking: ${command}`);
  const result = await runCheck(sandbox, command, idleMs);
  if (agent.signal.aborted) return undefined;
  if (result.passed) return result;
  if (result.output) narrator.info(lastLines(result.output, CHECK_LINES_SHOWN).replace(/^/gm, "  "));
  narrator.info(`The check failed with exit code ${result.exitCode}`);
  if (result.exitCode === COMMAND_NOT_FOUND)
    narrator.warn("The check may need a program that the sandbox lacks. Add it with --setup or --image");
  return result;
}
