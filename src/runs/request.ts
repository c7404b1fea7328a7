// What the user asks of an unattended run.
import type { OpenRequest } from "../sandbox/resume.ts";
import { ExitCode, messageOf, PatchlabError, UsageError } from "../support/errors.ts";
import type { Caps } from "./budget.ts";
import { formatDuration } from "./report/wording.ts";

/** A profile or a model. With nothing set, it is whatever the tool would choose. */
export interface Candidate {
  /** As the user wrote it. */
  readonly name?: string;
  readonly agent?: string;
  readonly model?: string;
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

export interface Plan extends OpenRequest {
  readonly prompt: string;
  /** Host paths of files to attach. */
  readonly promptFiles: readonly string[];
  /** In the order in which they are tried. */
  readonly candidates: readonly Candidate[];
  /** All the candidates of a comparison. A cost cap that one of them cannot keep to is refused for each. */
  readonly rivals?: readonly Candidate[];
  readonly rules: Rules;
}

/** Hears of a run's progress. */
export interface Narrator {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
  /** The tool's own output, which takes the place of the answer. */
  raw(output: string): void;
}

export function requestFor(plan: Plan, { agent, model }: Candidate): OpenRequest {
  const { preparationMs } = plan.rules;
  const signal = AbortSignal.any([plan.signal, ...(preparationMs === undefined ? [] : [tooSlow(preparationMs)])]);
  return { ...plan, signal, launch: { ...plan.launch, agent, model } };
}

function tooSlow(limitMs: number): AbortSignal {
  const controller = new AbortController();
  const error = new PatchlabError(`The sandbox was not ready after ${formatDuration(limitMs)}`, {
    hints: ["Raise --timeout, or prepare the image and the set-up beforehand with: patchlab warm"],
    exitCode: ExitCode.timedOut,
  });
  setTimeout(() => controller.abort(error), limitMs).unref();
  return controller.signal;
}

/** A failure that names the model, such as its server being down, is one that another candidate may not have. */
export function isAboutModel(error: unknown, { model = "" }: Candidate): boolean {
  return !(error instanceof UsageError) && messageOf(error).includes(model.replace(/#.*/, ""));
}
