// Starts OpenCode in the container, for one turn or as its TUI.

import type { Model } from "../../../opencode/model-choice.ts";
import { modelName, parseModel } from "../../../opencode/model-choice.ts";
import { PatchlabError } from "../../../support/errors.ts";
import type { Events } from "../../../support/events.ts";
import { nearest } from "../../../support/nearest.ts";
import type { Runner } from "../../../support/runner.ts";
import { outputLines } from "../../../support/streams.ts";
import { nameList } from "../../../support/text.ts";
import type { TurnEvent, TurnRequest } from "../../../tools/turn.ts";
import { flag } from "../../shared/flag.ts";
import { guarded } from "../config/schema-guard.ts";
import type { Dialect, Selection } from "../dialects/dialect.ts";
import { modelAdvice, NO_MODEL } from "../models/advice.ts";
import type { ChosenModel } from "../models/choose.ts";
import type { ModelNotices } from "../models/notices.ts";
import { metered } from "./meter/host.ts";
import { TurnOutput } from "./turn-output.ts";

export interface LaunchPlan extends Selection {
  readonly dialect: Dialect;
  readonly isModelDeclared: boolean;
  readonly guardedFiles: readonly string[];
  readonly notices: ModelNotices;
}

export async function* runTurn(sandbox: Runner, plan: LaunchPlan, request: TurnRequest): AsyncIterable<TurnEvent> {
  const model: ChosenModel | undefined = request.model
    ? { ...parseModel(request.model), chosenBy: "flag" }
    : plan.model;
  const argv = metered(turnCommand(plan, request, model), request);
  yield { kind: "starting" };
  // Only on stdin does a prompt arrive verbatim.
  const child = sandbox.start(argv, { input: request.prompt });
  const batches = outputLines(child);
  // Only now, so that the model's server is asked while OpenCode starts.
  yield* await plan.notices.opening(model);
  yield { kind: "starting" };

  const output = new TurnOutput(plan.notices, plan.choices.wantsJson);
  for await (const { stream, lines } of batches) {
    for (const line of lines) yield* stream === "stderr" ? output.readStderr(line) : output.readStdout(line);
    if (request.allowance && output.isUnmetered)
      throw new PatchlabError("OpenCode is running without plugins, so its spending cannot be capped");
  }

  const code = await child.exited;
  if (output.hasWorked) yield* plan.notices.closing();
  const diagnosis = output.suggestsMissingModel(code) ? await explainUnavailable(sandbox, plan, model) : undefined;
  if (diagnosis) yield { kind: "error", message: diagnosis, lacksModel: true };
  else yield* output.lastWords(code);
  yield { kind: "exit", code };
}

export async function interactiveCommand(sandbox: Runner, plan: LaunchPlan, events: Events): Promise<string[]> {
  const { model, dialect, choices } = plan;
  // Both TUIs would quietly take another model.
  const problem = model && !plan.isModelDeclared ? await explainUnavailable(sandbox, plan, model) : undefined;
  if (problem) throw new PatchlabError(problem);
  if (!model) events.info("Model: none is chosen, so OpenCode picks one and shows it under the prompt");
  for (const { kind, message } of await plan.notices.opening(model))
    events[kind === "warning" ? "warn" : "info"](message);
  return command(plan, [...(await dialect.prepareTui(sandbox, plan)), ...choices.otherFlags]);
}

function turnCommand(plan: LaunchPlan, request: TurnRequest, model: ChosenModel | undefined): string[] {
  const { dialect, choices } = plan;
  const conversation = request.conversation ?? plan.conversation;
  const hasTitle = conversation !== undefined || choices.otherFlags.some((word) => /^--title(=|$)/.test(word));
  return command(plan, [
    "run",
    "--auto",
    "--format=json",
    ...flag("session", conversation),
    ...flag("agent", request.agent ?? plan.agent),
    ...dialect.modelFlags(model, choices),
    // Otherwise a model is asked for a title, and OpenCode 1 tells nobody what that costs.
    ...flag("title", hasTitle ? undefined : "patchlab run"),
    ...choices.otherFlags,
    ...request.files.flatMap((file) => flag("file", file)),
  ]);
}

async function explainUnavailable(
  sandbox: Runner,
  plan: LaunchPlan,
  model: Model | undefined,
): Promise<string | undefined> {
  const { exitCode, stdout } = await sandbox.attempt(command(plan, ["models"]));
  const available = stdout.toString().split("\n").filter(Boolean);
  const isAvailable = model ? available.includes(modelName(model)) : available.length > 0;
  if (exitCode !== 0 || isAvailable) return undefined;
  if (!model) return [NO_MODEL, ...modelAdvice()].join("\n  ");
  const advice = "  Choose one with --model provider/model, or log in on the host with: opencode auth login";
  const ofProvider = available.filter((name) => name.startsWith(`${model.provider}/`));
  const providers = [...new Set(available.map((name) => parseModel(name).provider))];
  const meant = nearest(modelName(model), ofProvider);
  const choices =
    ofProvider.length > 0
      ? `Its provider has: ${nameList(ofProvider)}`
      : `The providers there are: ${nameList(providers) || "none"}`;
  const detail = meant ? `The nearest is ${meant}` : choices;
  return `The model ${modelName(model)} is not available in the sandbox\n  ${detail}\n${advice}`;
}

function command({ dialect, guardedFiles }: LaunchPlan, args: readonly string[]): string[] {
  return guarded(dialect.command(args), guardedFiles);
}
