import type { App } from "../../sandbox/app.ts";
import type { SandboxTarget } from "../../sandbox/open.ts";
import type { SandboxSpec } from "../../sandbox/spec/spec.ts";
import type { Events } from "../../support/events.ts";
import type { Budget } from "../budget.ts";
import type { Report } from "../report/report.ts";
import type { RunRequest } from "../request.ts";
import type { RunContext, RunOutcome } from "../run.ts";
import type { Throttle } from "./throttle.ts";

/** One run of a batch, with all its questions about the repository answered. */
export interface BatchTask {
  /** What it is shown as. */
  readonly label: string;
  readonly spec: SandboxSpec;
  /** Of the sandbox that an earlier try has made from such a spec, in which it goes on. */
  readonly id?: string;
  readonly request: RunRequest;
}

export interface TaskWatcher {
  readonly events: Events;
  finish(report: Report): void;
}

export interface BatchContext {
  readonly app: App;
  readonly interruption: AbortSignal;
  /** How many tasks run at a time. */
  readonly jobs: number;
  readonly sharedBudget?: Budget;
  /** Without it, a provider's rate limit fails the task. */
  readonly throttle?: Throttle;
  /** A task that cannot start fails alone. Otherwise it keeps the whole batch from starting. */
  readonly toleratesUnready?: boolean;
  /** Called once all is checked, and no more is asked. */
  onReady?(): void;
  /** Called when a task's turn comes. */
  watch(task: BatchTask): TaskWatcher;
  /** Takes the place of `runTask`, to keep a record of it. */
  run?(context: RunContext, task: BatchTask): Promise<RunOutcome>;
}

export function targetOf({ id, spec }: BatchTask): SandboxTarget {
  return id === undefined ? { kind: "new", spec } : { kind: "existing", id };
}
