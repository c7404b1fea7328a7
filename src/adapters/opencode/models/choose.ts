// Which model a session will use, and where it is served.

import type { JsonObject } from "../../../opencode/config-text.ts";
import { type Model, parseModel } from "../../../opencode/model-choice.ts";
import type { Conversation } from "../../../tools/tool.ts";
import { objectAt, textAt, textsAt, textsIn, valueAt } from "../../shared/json.ts";
import { MODEL_KEY, section } from "../config/layers.ts";
import { factsOf } from "../providers/facts.ts";
import { defaultLoopbackUrl } from "../providers/loopback-urls.ts";
import type { Choices } from "../run/passthrough.ts";

export interface ChosenModel extends Model {
  readonly chosenBy: "flag" | "conversation" | "config" | "recent use";
}

export function chooseModel(
  config: JsonObject,
  choices: Pick<Choices, "model" | "agent" | "variant">,
  conversation: Conversation | undefined,
  recent: string | undefined,
): ChosenModel | undefined {
  const agentName = choices.agent ?? conversation?.agent ?? textAt(config, "default_agent") ?? "build";
  const agent = objectAt(section(config, "agent"), agentName);
  const agentModel = textAt(agent, "model");
  const candidates = [
    ["flag", choices.model],
    // An agent that is asked for by name brings its model, even into a running conversation.
    ["flag", choices.agent && conversation ? agentModel : undefined],
    ["conversation", conversation?.model],
    ["config", agentModel ?? textAt(config, "model")],
    ["recent use", recent],
  ] as const;
  const [chosenBy, name] = candidates.find(([, candidate]) => candidate) ?? [];
  if (!chosenBy || !name) return undefined;
  const model = parseModel(name);
  const agentVariant = name === agentModel ? textAt(agent, "variant") : undefined;
  return { ...model, variant: choices.variant ?? model.variant ?? agentVariant, chosenBy };
}

/** The providers that a config defines, enables or takes a model from. */
export function namedProviders(config: JsonObject): string[] {
  const models = [...textsIn(config)].filter(
    ({ path, text }) => MODEL_KEY.test(path.at(-1) ?? "") && text.includes("/"),
  );
  return [
    ...Object.keys(section(config, "provider")),
    ...textsAt(config, "enabled_providers"),
    ...models.map(({ text }) => parseModel(text).provider),
  ].filter((provider) => !textsAt(config, "disabled_providers").includes(provider));
}

export function configuredUrl(
  config: JsonObject,
  { provider, id }: Pick<Model, "provider" | "id">,
): string | undefined {
  const entry = objectAt(section(config, "provider"), provider);
  const places = [["options", "baseURL"], ["settings", "baseURL"], ["models", id, "provider", "api"], ["api"]];
  return places.map((path) => textAt(entry, ...path)).find(Boolean);
}

/**
 * `isCertain` is false for a hosted provider's usual address, which a login or a plugin may replace.
 * `variables` are those that OpenCode reads a URL from.
 */
export function modelServer(
  config: JsonObject,
  model: Model,
  variables: Readonly<Record<string, string>>,
): { url: string; isCertain: boolean } | undefined {
  const { baseUrl, urlVariable = "" } = factsOf(model.provider);
  const certain = configuredUrl(config, model) ?? variables[urlVariable] ?? defaultLoopbackUrl(model.provider);
  const url = certain ?? baseUrl;
  // OpenCode fills in `${NAME}` by itself.
  const isUsable = url !== undefined && URL.canParse(url) && !url.includes("${");
  return isUsable ? { url, isCertain: certain !== undefined } : undefined;
}

/** Whether the config itself defines the model, so that OpenCode need not be asked. */
export function isDeclared(config: JsonObject, { provider, id }: Model): boolean {
  const enabled = textsAt(config, "enabled_providers");
  const isOff =
    textsAt(config, "disabled_providers").includes(provider) || (enabled.length > 0 && !enabled.includes(provider));
  return !isOff && valueAt(section(config, "provider"), provider, "models", id) !== undefined;
}
