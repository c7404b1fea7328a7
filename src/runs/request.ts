// What the user asks of an unattended run, as plain data.

import type { SessionRequest } from "../sandbox/session/request.ts";
import { ExitCode, PatchlabError } from "../support/errors.ts";
import { formatDuration } from "../support/text.ts";
import type { ToolChoice } from "../tools/registry.ts";
import type { Allowance } from "../tools/turn.ts";
import { Budget, type Caps } from "./budget.ts";

/** A profile or a model. With nothing set, it is whatever the tool would choose. */
export interface Candidate {
  /** As the user wrote it. */
  readonly name?: string;
  readonly agent?: string;
  readonly model?: string;
  /** Of `TOOL:MODEL`. */
  readonly toolName?: string;
  /** What it runs on, where that may not be the tool that the sandbox has by then. */
  readonly tool?: ToolChoice;
}

export interface Rules {
  /** A shell command that exits with 0 when the work is good. */
  readonly check?: string;
  /** For each candidate. */
  readonly attempts: number;
  readonly caps: Caps;
  /** Counts from the moment that the sandbox is ready. */
  readonly timeoutMs?: number;
  /** For getting it ready: the image and the set-up. */
  readonly preparationMs?: number;
  readonly idleMs?: number;
}

export interface RunRequest extends SessionRequest {
  readonly prompt: string;
  /** Host paths of the context files to attach. */
  readonly promptFiles: readonly string[];
  /** In the order in which they are tried. */
  readonly candidates: readonly Candidate[];
  /** All the candidates of a comparison. A cost cap that one of them cannot keep to is refused for each. */
  readonly rivals?: readonly Candidate[];
  readonly rules: Rules;
}

export function sessionRequestFor(request: RunRequest, candidate: Candidate, budget: Budget): SessionRequest {
  const { launch, network, context, startsAfresh, note } = request;
  const { agent, model, tool } = candidate;
  const allowance = allowanceFor(request, candidate, budget);
  return { launch: { ...launch, agent, model, allowance }, network, context, startsAfresh, note, tool };
}

export function budgetFor(request: RunRequest, shared?: Budget): Budget {
  // A tool is asked only for the prices of its own models.
  const hasOneTool = new Set((request.rivals ?? request.candidates).map(({ toolName }) => toolName)).size === 1;
  return new Budget(request.rules.caps, hasOneTool ? modelsBeside(request, request.candidates[0]) : [], shared);
}

function allowanceFor(request: RunRequest, candidate: Candidate, { allowance }: Budget): Allowance | undefined {
  return allowance && { ...allowance, laterModels: modelsBeside(request, candidate) };
}

function modelsBeside({ rivals, candidates }: RunRequest, candidate: Candidate | undefined): string[] {
  return (rivals ?? candidates).flatMap(({ model, toolName }) => (toolName === candidate?.toolName && model) || []);
}

/** Aborts on `interruption`, and when getting a sandbox ready takes longer than the rules allow. */
export function preparationSignal({ preparationMs }: Rules, interruption: AbortSignal): AbortSignal {
  if (preparationMs === undefined) return interruption;
  const controller = new AbortController();
  const error = new PatchlabError(`The sandbox was not ready after ${formatDuration(preparationMs)}`, {
    hints: ["Raise --timeout, or prepare the image and the set-up beforehand with: patchlab warm"],
    exitCode: ExitCode.timedOut,
  });
  setTimeout(() => controller.abort(error), preparationMs).unref();
  return AbortSignal.any([interruption, controller.signal]);
}
