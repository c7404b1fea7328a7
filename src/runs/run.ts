// An unattended run: each candidate in turn, in a session of its own, until one succeeds.

import type { App } from "../sandbox/app.ts";
import { requireNoLeak } from "../sandbox/collect.ts";
import { discardIfUntouched } from "../sandbox/destroy.ts";
import { SessionLog } from "../sandbox/log/write.ts";
import type { SandboxTarget } from "../sandbox/open.ts";
import { openSandbox } from "../sandbox/open.ts";
import { printable, redact, redacting } from "../sandbox/redact.ts";
import { resumeSandbox } from "../sandbox/resume.ts";
import { UncollectedError } from "../sandbox/session/close.ts";
import { agentNote } from "../sandbox/session/notes.ts";
import type { ReadySandbox } from "../sandbox/session/request.ts";
import type { SessionOptions } from "../sandbox/session/session.ts";
import { recordOutcome, runSession } from "../sandbox/session/session.ts";
import { StopRequests, stoppable } from "../sandbox/session/stop-request.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { stopIfUnused } from "../sandbox/stop.ts";
import { ExitCode, messageOf, UsageError } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { subjectOf } from "../support/text.ts";
import type { AttemptContext } from "./attempts.ts";
import { type Attempt, makeAttempts, rejectionIn } from "./attempts.ts";
import type { Throttle } from "./batch/throttle.ts";
import type { Budget } from "./budget.ts";
import { changesSince, handoffTo, tipsOf, type WorkUnit } from "./handoff.ts";
import { outlastingLosses } from "./lost-container.ts";
import { meterSession } from "./meter/meter.ts";
import { saveLastRun } from "./report/last-run.ts";
import { type AttemptReport, attemptReport, buildReport, type Report, unstartedAttempt } from "./report/report.ts";
import type { Candidate, RunRequest } from "./request.ts";
import { budgetFor, preparationSignal, sessionRequestFor } from "./request.ts";
import type { Rejection, TurnOutcome } from "./turn.ts";
import type { Verdict } from "./verdict.ts";
import { INTERRUPTED, overBudget, TIMED_OUT, verdictOn } from "./verdict.ts";

export interface RunContext {
  readonly app: App;
  /** Hears of the agent's progress. What concerns the sandbox goes to the app's events. */
  readonly events: Events;
  readonly interruption: AbortSignal;
  /** When the run has ended. */
  readonly stopsContainer?: boolean;
  readonly throttle?: Throttle;
  readonly sharedBudget?: Budget;
  /** Called once the first session is in the record. Whoever is told of the sandbox then finds it, however the run ends. */
  onStart?(sandbox: Sandbox): void;
  /** Called while the sandbox is still claimed, so that `wait` returns only after it. */
  onEnd?(report: Report): Promise<void>;
}

export interface RunOutcome {
  readonly report: Report;
  readonly sandbox?: Sandbox;
  /** Unless the tool has printed it already. */
  readonly answer?: string;
  /** What was thrown, when the run did not end by its own rules. */
  readonly failure?: unknown;
  /** Why the provider turned the last request away, if it did. */
  readonly rejection?: Rejection;
}

/** However the run ends, the outcome has a report. */
export async function runTask(context: RunContext, target: SandboxTarget, request: RunRequest): Promise<RunOutcome> {
  using stops = new StopRequests(context.interruption);
  using claims = new DisposableStack();
  const hold = (ready: ReadySandbox): void => stops.watch(stoppable(claims.use(ready).sandbox));
  return await new Run({ ...context, interruption: stops.signal }, target, request, hold).finish();
}

class Run {
  private readonly budget: Budget;
  private readonly attempts: AttemptReport[] = [];
  private readonly workUnits: WorkUnit[] = [];
  private sandbox?: Sandbox;
  private hasStarted = false;
  private lastCandidate?: Candidate;
  private lastTurn?: TurnOutcome;
  private deadline?: AbortSignal;

  constructor(
    private readonly context: RunContext,
    private readonly target: SandboxTarget,
    private readonly request: RunRequest,
    /** Keeps a sandbox ours until the run has ended. */
    private readonly hold: (ready: ReadySandbox) => void,
  ) {
    this.budget = budgetFor(request, context.sharedBudget);
  }

  async finish(): Promise<RunOutcome> {
    const started = performance.now();
    let failure: unknown;
    const verdict = await this.escalate().catch((error) => {
      failure = error;
      return verdictOn(error);
    });
    if (this.neverStarted(verdict, failure) && this.sandbox && (await discardIfUntouched(this.sandbox)))
      this.sandbox = undefined;

    const { sandbox, attempts } = this;
    const { answer = "", rawOutput = "" } = this.lastTurn ?? {};
    const report = await buildReport({
      verdict,
      sandbox,
      attempts,
      name: this.target.kind === "new" ? this.target.spec.name : undefined,
      spent: this.budget.spent,
      answer: answer || rawOutput,
      check: this.request.rules.check,
      durationMs: Math.round(performance.now() - started),
    });
    if (sandbox && this.hasStarted)
      await this.store(sandbox, report, failure).catch((error) => sandbox.events.warn(messageOf(error)));
    await this.context.onEnd?.(report);
    const rejection = this.lastTurn && rejectionIn(this.lastTurn);
    return { report, sandbox, failure, rejection, answer: rawOutput ? undefined : report.answer };
  }

  private async store(sandbox: Sandbox, report: Report, failure: unknown): Promise<void> {
    const { status, exitCode, answer, error } = report;
    const log = new SessionLog(sandbox);
    log.addAnswer(answer);
    if (error && (status === "over budget" || status === "timed out"))
      log.add({ kind: "message", level: "error", text: error });
    await saveLastRun(sandbox, report);
    await recordOutcome(sandbox, { status, exitCode });
    if (this.context.stopsContainer && !(failure instanceof UncollectedError)) await stopIfUnused(sandbox);
  }

  private async escalate(): Promise<Verdict> {
    const { candidates, rules } = this.request;
    for (const [index, candidate] of candidates.entries()) {
      const next = candidates[index + 1];
      const attempt = (): Promise<Verdict> => this.tryCandidate(candidate, next !== undefined);
      const verdict = (this.sandbox && this.stopVerdict) ?? (await outlastingLosses(() => this.sandbox, attempt));
      if (this.sandbox) requireNoLeak(this.sandbox);
      if (!next || !verdict.mayEscalate) {
        const isUnverified = verdict.status === "failed" && rules.check !== undefined;
        return isUnverified ? { ...verdict, exitCode: ExitCode.verificationFailed } : verdict;
      }
      if (this.budget.isSpent) return overBudget(this.budget);
      this.context.events.info(`\nEscalating from ${candidate.name} to ${next.name}`);
    }
    throw new UsageError("There is no candidate to run");
  }

  private get stopVerdict(): Verdict | undefined {
    if (this.context.interruption.aborted) return INTERRUPTED;
    return this.deadline?.aborted ? TIMED_OUT : undefined;
  }

  private async tryCandidate(candidate: Candidate, hasNext: boolean): Promise<Verdict> {
    const started = performance.now();
    let ready: ReadySandbox;
    try {
      ready = await this.open(candidate);
    } catch (error) {
      this.attempts.push(unstartedAttempt(candidate, error, Math.round(performance.now() - started)));
      const verdict = verdictOn(error);
      if (!verdict.mayEscalate || !(hasNext || this.sandbox)) throw error;
      this.context.events.error(messageOf(error));
      return verdict;
    }
    this.hold(ready);
    this.sandbox = ready.sandbox;
    this.lastCandidate = candidate;
    if (this.stopVerdict) return this.stopVerdict;
    return await this.holdSession(ready, candidate, hasNext);
  }

  private async open(candidate: Candidate): Promise<ReadySandbox> {
    const { context, target, sandbox } = this;
    const request = sessionRequestFor(this.request, candidate, this.budget);
    const signal = preparationSignal(this.request.rules, context.interruption);
    // Providers can reject one another's history, so a later candidate gets the files and no conversation.
    if (sandbox)
      return resumeSandbox(
        sandbox,
        { ...request, context: {}, startsAfresh: candidate !== this.lastCandidate, note: undefined },
        signal,
      );
    return openSandbox(context.app, target, request, signal);
  }

  private async holdSession(ready: ReadySandbox, candidate: Candidate, hasNext: boolean): Promise<Verdict> {
    const { request, budget, workUnits } = this;
    const { sandbox } = ready;
    const { prompt, rules } = request;
    if (rules.timeoutMs !== undefined) this.deadline ??= AbortSignal.timeout(rules.timeoutMs);
    const name = candidate.name ?? "unknown";
    const tips = tipsOf(sandbox);
    const earlierModel = sandbox.record.conversation?.model;
    const handoff = workUnits.length > 0 && (await handoffTo(name, sandbox, workUnits));
    const note = ready.tool.capabilities.takesProse && agentNote(sandbox.record);
    const context: Omit<AttemptContext, "session"> = {
      sandbox,
      request,
      takesProse: ready.tool.capabilities.takesProse,
      budget,
      events: redacting(this.context.events, sandbox),
      throttle: this.context.throttle,
      idleMs: rules.idleMs,
      briefing: [prompt, note, handoff].filter(Boolean).join("\n\n"),
      failedCheck: this.attempts.findLast(({ check }) => check)?.check ?? undefined,
    };
    const options: SessionOptions = {
      task: subjectOf(printable(sandbox, prompt)),
      escalated: this.hasStarted || undefined,
      deadline: this.deadline,
      interruption: this.context.interruption,
      hasCap: budget.allowance !== undefined,
    };

    const attempts: Attempt[] = [];
    let verdict: Verdict | undefined;
    try {
      using metered = await meterSession(ready, budget, this.context.events);
      await runSession(metered, options, async (session) => {
        if (!this.hasStarted) this.context.onStart?.(sandbox);
        this.hasStarted = true;
        const own = await makeAttempts({ ...context, session }, attempts);
        verdict = this.stopVerdict ?? own;
        return own.exitCode;
      });
    } finally {
      const reportedName = candidate.name ?? sandbox.record.conversation?.model;
      this.attempts.push(...attempts.map((attempt) => attemptReport(attempt, reportedName)));
      this.lastTurn = attempts.at(-1)?.turn;
    }
    const hasNewModel = earlierModel && candidate.model && candidate.model !== earlierModel;
    if (hasNewModel && !hasNext && this.lastTurn?.ending.kind === "failed")
      this.context.events.info(`If ${name} rejects the conversation that ${earlierModel} began, add --fresh`);
    if (hasNext)
      workUnits.push({ model: name, request: redact(sandbox, prompt), diffStats: await changesSince(tips, sandbox) });
    return verdict ?? this.stopVerdict ?? INTERRUPTED;
  }

  /** Whether the run made a sandbox in which no model ever worked. */
  private neverStarted(verdict: Verdict, failure: unknown): boolean {
    const hasSpent = this.workUnits.length > 0 || this.attempts.some(({ tokens }) => tokens !== null);
    if (this.target.kind === "existing" || hasSpent || (this.context.onStart && this.hasStarted)) return false;
    const wasRefused = failure instanceof UsageError;
    const wasStoppedFirst = verdict.status === "interrupted" && this.attempts.length === 0;
    const ending = this.lastTurn?.ending;
    // In a comparison, such a sandbox stays to be listed with the others.
    const hadNoModel = ending?.kind === "failed" && ending.lacksModel && !this.request.rivals;
    return wasRefused || wasStoppedFirst || hadNoModel;
  }
}
