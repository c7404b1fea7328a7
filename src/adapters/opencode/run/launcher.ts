// Starts OpenCode in the container, in the way that its version needs.

import type { Model } from "../../../opencode/model-choice.ts";
import { modelName, parseModel } from "../../../opencode/model-choice.ts";
import { PatchlabError } from "../../../support/errors.ts";
import type { Events } from "../../../support/events.ts";
import { nearest } from "../../../support/nearest.ts";
import type { Runner } from "../../../support/runner.ts";
import { outputLines } from "../../../support/streams.ts";
import { nameList } from "../../../support/text.ts";
import type { TurnEvent, TurnRequest } from "../../../tools/turn.ts";
import { guarded } from "../config/schema-guard.ts";
import { selectModelInside } from "../helper/host.ts";
import { EXECUTABLE } from "../install.ts";
import { modelAdvice, NO_MODEL } from "../models/advice.ts";
import type { ChosenModel } from "../models/choose.ts";
import type { ModelNotices } from "../models/notices.ts";
import { parseEvents } from "./events.ts";
import { metered, parseReading } from "./meter/host.ts";
import type { Choices } from "./passthrough.ts";

const KEPT_MESSAGE_LINES = 15;

export interface LaunchPlan {
  readonly isVersion2: boolean;
  readonly choices: Choices;
  readonly conversation?: string;
  readonly agent?: string;
  readonly model?: ChosenModel;
  readonly isModelDeclared: boolean;
  readonly guardedFiles: readonly string[];
  readonly notices: ModelNotices;
}

export async function* runTurn(sandbox: Runner, plan: LaunchPlan, request: TurnRequest): AsyncIterable<TurnEvent> {
  const model: ChosenModel | undefined = request.model
    ? { ...parseModel(request.model), chosenBy: "flag" }
    : plan.model;
  const conversation = request.conversation ?? plan.conversation;
  const hasTitle = conversation !== undefined || plan.choices.otherFlags.some((word) => /^--title(=|$)/.test(word));
  const argv = command(plan, [
    "run",
    "--auto",
    "--format=json",
    ...flag("session", conversation),
    ...flag("agent", request.agent ?? plan.agent),
    ...runModelFlags(plan, model),
    // Otherwise a model is asked for a title, and OpenCode 1 tells nobody what that costs.
    ...flag("title", hasTitle ? undefined : "patchlab run"),
    ...plan.choices.otherFlags,
    ...request.files.flatMap((file) => flag("file", file)),
  ]);
  yield { kind: "starting" };
  // Only on stdin does a prompt arrive verbatim.
  const child = sandbox.start(metered(argv, request.allowance), { input: request.prompt });
  // Only now, so that the model's server is asked while OpenCode starts.
  yield* await plan.notices.opening(model);
  yield { kind: "starting" };
  let messages: string[] = [];
  const errors: string[] = [];
  let [hasWorked, hasMeter] = [false, false];
  for await (const { stream, line } of outputLines(child)) {
    if (stream === "stderr") {
      const reading = parseReading(line);
      hasMeter ||= reading !== undefined;
      if (reading?.kind === "model") yield* plan.notices.used(reading.model);
      else if (reading) yield reading;
      else if (Bun.stripANSI(line).trim()) messages = [...messages, line].slice(-KEPT_MESSAGE_LINES);
      continue;
    }
    if (plan.choices.wantsJson) yield { kind: "raw", output: `${line}\n` };
    for (const event of parseEvents(line)) {
      hasWorked ||= event.kind === "text" || event.kind === "action";
      if (event.kind === "error") errors.push(event.message);
      else yield event;
    }
    if (request.allowance && hasWorked && !hasMeter)
      throw new PatchlabError("OpenCode is running without plugins, so its spending cannot be capped");
  }

  const code = await child.exited;
  if (hasWorked) yield* plan.notices.closing();
  const stderr = Bun.stripANSI(messages.join("\n")).trim();
  // OpenCode 1 reports an unknown model as an unexpected error, and neither version says what there is instead.
  const suspectsModel =
    code === 1 && !hasWorked && errors.some((error) => /unexpected|unavailable|no .*(model|provider)/i.test(error));
  const diagnosis = suspectsModel ? await explainUnavailable(sandbox, plan, model) : undefined;
  if (diagnosis) yield { kind: "error", message: diagnosis, lacksModel: true };
  else for (const message of errors) yield { kind: "error", message };
  if (stderr && errors.length === 0) yield { kind: code === 0 ? "notice" : "error", message: stderr };
  yield { kind: "exit", code };
}

export async function interactiveCommand(sandbox: Runner, plan: LaunchPlan, events: Events): Promise<string[]> {
  const { model, agent, conversation, choices } = plan;
  // Both TUIs would quietly take another model.
  const problem = model && !plan.isModelDeclared ? await explainUnavailable(sandbox, plan, model) : undefined;
  if (problem) throw new PatchlabError(problem);
  if (!model) events.info("Model: none is chosen, so OpenCode picks one and shows it under the prompt");
  for (const { kind, message } of await plan.notices.opening(model))
    events[kind === "warning" ? "warn" : "info"](message);

  const asked = model?.chosenBy === "flag" ? model : undefined;
  if (plan.isVersion2) {
    const session = asked || choices.agent ? await pinSession(sandbox, plan, asked) : conversation;
    return command(plan, [...flag("session", session), ...choices.otherFlags]);
  }
  if (asked && conversation) {
    const selected = { providerID: asked.provider, modelID: asked.id, variant: asked.variant };
    await selectModelInside(sandbox, { task: "select model", conversation, model: selected });
  }
  const pinned = model?.chosenBy === "conversation" ? model : asked;
  const flags = [
    ...flag("session", conversation),
    ...flag("agent", agent),
    ...flag("model", pinned && modelName(pinned)),
  ];
  return command(plan, [...flags, ...choices.otherFlags]);
}

/** OpenCode 2's TUI has no flags for model and agent, but follows what its session has. */
async function pinSession(sandbox: Runner, plan: LaunchPlan, asked: Model | undefined): Promise<string> {
  const { agent } = plan.choices;
  const model = asked && { providerID: asked.provider, id: asked.id, variant: asked.variant };
  const post = (path: string, body: object): Promise<string> =>
    sandbox.text(command(plan, ["api", "POST", `/api/session${path}`, `--data=${JSON.stringify(body)}`]));
  const id = plan.conversation ?? `ses_${crypto.randomUUID().replaceAll("-", "")}`;
  if (!plan.conversation) await post("", { id, agent, model });
  if (plan.conversation && agent) await post(`/${id}/agent`, { agent });
  if (plan.conversation && model) await post(`/${id}/model`, { model });
  return id;
}

function runModelFlags({ isVersion2, choices }: LaunchPlan, model: ChosenModel | undefined): string[] {
  if (!model) return isVersion2 ? [] : flag("variant", choices.variant);
  // Told nothing, OpenCode 2 replaces an unavailable model with any other, a hosted one too.
  if (isVersion2) return flag("model", modelName(model) + (model.variant ? `#${model.variant}` : ""));
  // OpenCode 1 fails instead, and knows its config better than we do: a plugin may change it.
  const isAskedFor = model.chosenBy === "flag" || model.chosenBy === "conversation";
  return isAskedFor
    ? [...flag("model", modelName(model)), ...flag("variant", model.variant)]
    : flag("variant", choices.variant);
}

async function explainUnavailable(
  sandbox: Runner,
  plan: LaunchPlan,
  model: Model | undefined,
): Promise<string | undefined> {
  const { exitCode, stdout } = await sandbox.attempt(command(plan, ["models"]));
  const available = stdout.toString().split("\n").filter(Boolean);
  if (exitCode !== 0 || (model ? available.includes(modelName(model)) : available.length > 0)) return undefined;
  if (!model) return [NO_MODEL, ...modelAdvice()].join("\n  ");
  const advice = "  Choose one with --model provider/model, or log in on the host with: opencode auth login";
  const ofProvider = available.filter((name) => name.startsWith(`${model.provider}/`));
  const providers = [...new Set(available.map((name) => parseModel(name).provider))];
  const detail =
    ofProvider.length > 0
      ? `The nearest is ${nearest(modelName(model), ofProvider)}`
      : `The providers there are: ${nameList(providers) || "none"}`;
  return `The model ${modelName(model)} is not available in the sandbox\n  ${detail}\n${advice}`;
}

function command({ isVersion2, guardedFiles }: LaunchPlan, args: readonly string[]): string[] {
  return guarded([EXECUTABLE, ...args, ...(isVersion2 ? ["--standalone"] : [])], guardedFiles);
}

/** Joined with `=`, so that a value is never read as a flag. */
function flag(name: string, value: string | undefined): string[] {
  return value ? [`--${name}=${value}`] : [];
}
