// An unattended run: each candidate in turn, in a session of its own, until one succeeds.
import { removeSandbox } from "../sandbox/destroy.ts";
import { type OpenRequest, resumeSandbox } from "../sandbox/resume.ts";
import { type ReadySandbox, runSession } from "../sandbox/session/session.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { ExitCode, messageOf, UsageError } from "../support/errors.ts";
import { type Attempt, makeAttempts, overBudget } from "./attempts.ts";
import { Budget, UNKNOWN_SPENDING } from "./budget.ts";
import { changesSince, handoffTo, tipsOf, type WorkUnit } from "./handoff.ts";
import { subjectOf } from "./prompts.ts";
import { discreet, printable, redact, requireNoLeak } from "./redact.ts";
import { type AttemptReport, buildReport, type Report, type Status, type Verdict, verdictOn } from "./report/report.ts";
import { type Candidate, isAboutModel, type Narrator, type Plan, requestFor } from "./request.ts";
import type { Exchange } from "./turn.ts";

/** How a run gets its sandbox. */
export interface Opener {
  /** The sandbox is made for this run, and goes away if the run is refused or never starts. */
  readonly isNew: boolean;
  open(request: OpenRequest): Promise<ReadySandbox>;
}

export interface Outcome {
  readonly report: Report;
  readonly sandbox?: Sandbox;
  /** Unless the tool has printed it already. */
  readonly answer?: string;
  /** What was thrown, when the run did not end by its own rules. */
  readonly failure?: unknown;
}

const WORTH_ESCALATING: readonly Status[] = ["check failed", "failed", "timed out"];
const INTERRUPTED: Verdict = { status: "interrupted", exitCode: ExitCode.interrupted, error: "Interrupted" };
const TIMED_OUT: Verdict = { status: "timed out", exitCode: ExitCode.timedOut, error: "The run reached --timeout" };

export class Run {
  private readonly budget: Budget;
  private readonly attempts: AttemptReport[] = [];
  private readonly workUnits: WorkUnit[] = [];
  private sandbox?: Sandbox;
  private lastExchange?: Exchange;
  private deadline?: AbortSignal;

  constructor(
    private readonly plan: Plan,
    private readonly opener: Opener,
    private readonly narrator: Narrator,
  ) {
    const models = (plan.rivals ?? plan.candidates).flatMap(({ model }) => model ?? []);
    this.budget = new Budget(plan.rules.caps, models);
  }

  /** However the run ends, the outcome has a report. */
  async finish(): Promise<Outcome> {
    const started = performance.now();
    let failure: unknown;
    const verdict = await this.escalate().catch(async (error) => {
      failure = error;
      if (error instanceof UsageError) await this.discardUnusedSandbox();
      return verdictOn(error);
    });
    // Stopped before its turn came, as a candidate that waits in a comparison can be.
    const neverBegan = verdict === INTERRUPTED && this.attempts.length === 0;
    // In a comparison, the others may still need this sandbox's baseline.
    const hadNoModel = this.lastExchange?.lacksModel && !this.plan.rivals;
    if (neverBegan || hadNoModel) await this.discardUnusedSandbox();
    const { sandbox, attempts, lastExchange } = this;
    const { answer = "", rawOutput = "" } = lastExchange ?? {};
    const durationMs = Math.round(performance.now() - started);
    const findings = { verdict, sandbox, attempts, durationMs, check: this.plan.rules.check };
    const report = await buildReport({ ...findings, answer: answer || rawOutput });
    return { report, sandbox, failure, answer: rawOutput ? undefined : report.answer };
  }

  private async escalate(): Promise<Verdict> {
    const { candidates, rules } = this.plan;
    for (const [index, candidate] of candidates.entries()) {
      const next = candidates[index + 1];
      const verdict = (this.sandbox && this.stopVerdict) ?? (await this.giveTurnTo(candidate, next !== undefined));
      if (this.sandbox) requireNoLeak(this.sandbox);
      if (!next || !WORTH_ESCALATING.includes(verdict.status) || verdict === TIMED_OUT) {
        const isUnverified = verdict.status === "failed" && rules.check !== undefined;
        return isUnverified ? { ...verdict, exitCode: ExitCode.verificationFailed } : verdict;
      }
      if (this.budget.isSpent) return overBudget({ budget: this.budget });
      this.narrator.info(`\nEscalating from ${candidate.name} to ${next.name}`);
    }
    throw new UsageError("There is no candidate to run");
  }

  private get stopVerdict(): Verdict | undefined {
    if (this.plan.signal.aborted) return INTERRUPTED;
    return this.deadline?.aborted ? TIMED_OUT : undefined;
  }

  private async giveTurnTo(candidate: Candidate, hasNext: boolean): Promise<Verdict> {
    const started = performance.now();
    let ready: ReadySandbox;
    try {
      const request = requestFor(this.plan, candidate);
      ready = await (this.sandbox ? reopenAfresh(this.sandbox, request) : this.opener.open(request));
    } catch (error) {
      const durationMs = Math.round(performance.now() - started);
      const unspent = { ...UNKNOWN_SPENDING, durationMs, check: null, error: messageOf(error) };
      this.attempts.push({ candidate: candidate.name ?? null, ...unspent });
      if (!isAboutModel(error, candidate) || !(hasNext || this.sandbox)) throw error;
      this.narrator.error(messageOf(error));
      return verdictOn(error);
    }
    using _claim = ready;
    this.sandbox = ready.sandbox;
    if (this.stopVerdict) return this.stopVerdict;
    // Only OpenCode tells us what it spends.
    if (this.budget.allowance && ready.tool.name !== "opencode")
      throw new UsageError(
        `${ready.tool.name} does not report what it spends, so it cannot be capped`,
        "Use --timeout",
      );
    return await this.holdSession(ready, candidate, hasNext);
  }

  private async holdSession(ready: ReadySandbox, candidate: Candidate, hasNext: boolean): Promise<Verdict> {
    const { plan, budget, workUnits } = this;
    const { sandbox } = ready;
    const narrator = discreet(this.narrator, sandbox);
    const { timeoutMs, idleMs } = plan.rules;
    if (timeoutMs !== undefined) this.deadline ??= AbortSignal.timeout(timeoutMs);
    const name = candidate.name ?? "unknown";
    const briefing =
      workUnits.length > 0 ? `${plan.prompt}\n\n${await handoffTo(name, sandbox, workUnits)}` : plan.prompt;
    const failedCheck = this.attempts.findLast(({ check }) => check)?.check ?? undefined;
    const tips = tipsOf(sandbox);

    const attempts: Attempt[] = [];
    let verdict: Verdict | undefined;
    try {
      const options = {
        task: subjectOf(printable(sandbox, plan.prompt)),
        deadline: this.deadline,
        interruption: plan.signal,
      };
      await runSession(ready, options, async (agent) => {
        const own = await makeAttempts(
          { agent, budget, narrator, idleMs, sandbox, plan, briefing, failedCheck },
          attempts,
        );
        verdict = this.stopVerdict ?? own;
        return own.exitCode;
      });
    } finally {
      this.attempts.push(
        ...attempts.map((attempt) => toReport(attempt, candidate.name ?? sandbox.record.conversation?.model)),
      );
      this.lastExchange = attempts.at(-1)?.exchange;
    }
    if (hasNext)
      workUnits.push({
        model: name,
        request: redact(sandbox, plan.prompt),
        diffStats: await changesSince(tips, sandbox),
      });
    return verdict ?? this.stopVerdict ?? INTERRUPTED;
  }

  private async discardUnusedSandbox(): Promise<void> {
    if (!this.sandbox || !this.opener.isNew || this.workUnits.length > 0) return;
    if (this.attempts.some(({ tokens }) => tokens !== null)) return;
    const { repositories } = this.sandbox.record;
    if (repositories.some(({ work, baseline }) => work.innerTip !== baseline.innerCommit || work.leftInside.length > 0))
      return;
    using _held = await this.sandbox.lock();
    await removeSandbox(this.sandbox);
    this.sandbox = undefined;
  }
}

function toReport({ exchange, check, durationMs }: Attempt, candidate: string | undefined): AttemptReport {
  const error = exchange.alarm?.message ?? (exchange.exitCode === 0 ? undefined : exchange.error);
  return { candidate: candidate ?? null, ...exchange.spending, durationMs, check: check ?? null, error: error ?? null };
}

/** Providers can reject one another's history, so the next candidate gets the files and no conversation. */
async function reopenAfresh(sandbox: Sandbox, request: OpenRequest): Promise<ReadySandbox> {
  const { conversation } = sandbox.record;
  const setConversation = async (value: typeof conversation): Promise<void> => {
    using _held = await sandbox.lock();
    sandbox.record.conversation = value;
    await sandbox.save();
  };
  await setConversation(undefined);
  try {
    return await resumeSandbox(sandbox, request);
  } catch (error) {
    await setConversation(conversation);
    throw error;
  }
}
