// What a command and its worker say to each other until the work is under way. Both are the same executable.

import type { BatchRequest } from "../../runs/batch/named-batch.ts";
import type { SandboxTarget } from "../../sandbox/open.ts";
import type { AppEvent } from "../../support/events.ts";
import type { SessionFlags } from "../flags/session.ts";

/** A session that outlives the command that asked for it. */
export interface SessionJob {
  readonly kind: "session";
  readonly target: SandboxTarget;
  readonly flags: SessionFlags;
  /** No terminal is about to attach. */
  readonly isDetached: boolean;
  readonly reportPath?: string;
}

export interface BatchJob {
  readonly kind: "batch";
  readonly request: BatchRequest;
  readonly reportPath?: string;
  readonly pagePath?: string;
}

export type Job = SessionJob | BatchJob;

export type ToWorker =
  | { readonly kind: "job"; readonly job: Job; readonly canAsk: boolean; readonly isVerbose: boolean }
  | { readonly kind: "answer"; readonly isYes: boolean }
  | { readonly kind: "cancel" };

export type FromWorker =
  | { readonly kind: "event"; readonly event: AppEvent }
  | { readonly kind: "trace"; readonly message: string }
  | { readonly kind: "question"; readonly question: string }
  | { readonly kind: "under way"; readonly id: string }
  | {
      readonly kind: "failure";
      readonly message: string;
      readonly hints: readonly string[];
      readonly exitCode: number;
    };
