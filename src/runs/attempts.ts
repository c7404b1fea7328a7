// One candidate's session: the prompt, the check, and the prompt again while the check fails.

import { setTimeout as delay } from "node:timers/promises";
import { repairContainer } from "../sandbox/exec.ts";
import { contextPath } from "../sandbox/provision/context.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { ExitCode } from "../support/errors.ts";
import { formatDuration, lastLines } from "../support/text.ts";
import type { TurnRequest } from "../tools/turn.ts";
import type { Throttle } from "./batch/throttle.ts";
import { Budget, total } from "./budget.ts";
import { type CheckResult, runCheck } from "./check.ts";
import { checkFailurePrompt } from "./prompts.ts";
import type { RunRequest } from "./request.ts";
import type { Rejection, TurnContext, TurnEnding, TurnOutcome } from "./turn.ts";
import { askAgent } from "./turn.ts";
import type { Verdict } from "./verdict.ts";
import { overBudget } from "./verdict.ts";

const CHECK_LINES_SHOWN = 15;
const COMMAND_NOT_FOUND = 127;

export interface Attempt {
  readonly turn: TurnOutcome;
  readonly check?: CheckResult;
  readonly durationMs: number;
}

export interface AttemptContext extends TurnContext {
  readonly request: RunRequest;
  /** Only then can the tool be told why its check failed. */
  readonly takesProse: boolean;
  readonly throttle?: Throttle;
  /** The task, with the handoff when another candidate came before. */
  readonly briefing: string;
  /** How the work that the candidate inherits failed. */
  readonly failedCheck?: CheckResult;
}

/** Returns the verdict on the last attempt. Each is added to `attempts`, even one that throws, for it has spent too. */
export async function makeAttempts(context: AttemptContext, attempts: Attempt[]): Promise<Verdict> {
  const { request, session, events, budget } = context;
  const { check: command } = request.rules;
  const most = context.takesProse ? request.rules.attempts : 1;
  for (;;) {
    const started = performance.now();
    const turn = await askPatiently(context, nextPrompt(context, attempts.at(-1)));
    const isOverBudget = wasCutByCap(turn, context);
    let check: CheckResult | undefined;
    try {
      if (turn.ending.kind === "aborted") throw turn.ending.failure;
      const failure = isOverBudget ? undefined : verdictOnTurn(turn.ending);
      if (failure) return failure;
      if (command !== undefined && !session.signal.aborted) check = await checkWork(context, command);
    } finally {
      attempts.push({ turn, check, durationMs: Math.round(performance.now() - started) });
    }

    if (isOverBudget) return overBudget(budget);
    if (command === undefined) return { status: "completed", exitCode: ExitCode.done };
    if (check?.passed) return { status: "passed", exitCode: ExitCode.done };
    if (attempts.length === most || session.signal.aborted) {
      const error = `The check did not pass: ${command}`;
      return { status: "check failed", exitCode: ExitCode.verificationFailed, error, mayEscalate: true };
    }
    if (budget.isSpent) return overBudget(budget);
    events.info(`Attempt ${attempts.length + 1} of ${most}`);
    await repair(context.sandbox);
  }
}

/** A turn that has finished is not failed for what other tasks have spent. */
function wasCutByCap({ ending }: TurnOutcome, { budget, request }: AttemptContext): boolean {
  if (ending.kind !== "finished") return ending.kind === "capped" || budget.isOverspent;
  const own = new Budget(request.rules.caps, []);
  own.add(budget.spent);
  return own.isOverspent;
}

/** In a batch, a turn that the provider's rate limit has ended is taken again, and counts as no attempt. */
async function askPatiently(context: AttemptContext, request: TurnRequest): Promise<TurnOutcome> {
  const { throttle, session, events } = context;
  const turn = await askAgent(context, request);
  const rejection = rejectionIn(turn);
  if (turn.spending.tokens || turn.ending.kind === "finished") throttle?.noteSuccess();
  if (!throttle || rejection?.kind !== "rate-limited" || throttle.hasGivenUp || session.signal.aborted) return turn;

  const waitMs = throttle.noteRefusal(rejection.retryAfterMs);
  events.info(`The provider limits the rate; going on in ${formatDuration(waitMs)}`);
  await delay(waitMs, undefined, { signal: session.signal }).catch(() => {});
  if (session.signal.aborted) return turn;
  const next = await askPatiently(context, { ...request, conversation: turn.conversation ?? request.conversation });
  return { ...next, spending: total([turn.spending, next.spending]) };
}

export function rejectionIn({ ending }: TurnOutcome): Rejection | undefined {
  return "rejection" in ending ? ending.rejection : undefined;
}

/** The agent may have removed its workspace or taken every process id, and ending every process ends the proxy. */
async function repair(sandbox: Sandbox): Promise<void> {
  using locked = await sandbox.lock();
  await repairContainer(locked, { isInSession: true });
}

function nextPrompt({ sandbox, request, briefing, failedCheck }: AttemptContext, previous?: Attempt): TurnRequest {
  const { check: command } = request.rules;
  const conversation = previous?.turn.conversation;
  const failed = previous?.check ?? failedCheck;
  // A tool that keeps no conversation must be told everything again.
  const parts = [!conversation && briefing, command && failed && checkFailurePrompt(command, failed)];
  const files = conversation ? [] : request.promptFiles.map((path) => contextPath(sandbox, path));
  return { prompt: parts.filter(Boolean).join("\n\n"), files, conversation };
}

/** Nothing for a turn whose work is worth checking. */
function verdictOnTurn(ending: TurnEnding): Verdict | undefined {
  if (ending.kind === "failed") {
    const { exitCode, error = `The agent exited with ${exitCode}` } = ending;
    return { status: "failed", exitCode, error, mayEscalate: true };
  }
  if (ending.kind !== "stopped") return undefined;
  const { kind, message: error } = ending.alarm;
  return kind === "silence"
    ? { status: "timed out", exitCode: ExitCode.timedOut, error, mayEscalate: true }
    : { status: "failed", exitCode: ExitCode.failed, error, mayEscalate: true };
}

/** Nothing when the run was stopped meanwhile, since a check that was killed proves nothing. */
async function checkWork(context: AttemptContext, command: string): Promise<CheckResult | undefined> {
  const { sandbox, session, events, idleMs } = context;
  events.info(`Checking: ${command}`);
  await repair(sandbox);
  const result = await runCheck(sandbox, command, { idleMs, signal: session.signal });
  if (session.signal.aborted) return undefined;
  session.log.add({ kind: "check", command, ...result });
  if (result.passed) return result;
  if (result.output) events.info(lastLines(result.output, CHECK_LINES_SHOWN).replace(/^/gm, "  "));
  events.info(`The check failed with exit code ${result.exitCode}`);
  if (result.exitCode === COMMAND_NOT_FOUND)
    events.warn("The check may need a program that the sandbox lacks. Add it with --setup or --image");
  return result;
}
