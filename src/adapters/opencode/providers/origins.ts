// The addresses that OpenCode works out for a provider from a login, a resource name or a region.

import type { JsonObject } from "../../../opencode/config-text.ts";
import { textAt } from "../../shared/json.ts";
import type { Addressing, UrlSource } from "./addressing.ts";
import { factsOf } from "./facts.ts";

/** What the user has said about one provider. */
export interface ProviderInputs {
  readonly addressing: Addressing;
  readonly options: JsonObject;
  /** The active one. */
  readonly login?: JsonObject;
  readonly variables: Readonly<Record<string, string>>;
}

/** Those among which OpenCode chooses by the model, when the config gives no URL. */
export function builtInOrigins(provider: string, inputs: ProviderInputs): string[] {
  const ofLogin = provider === "github-copilot" ? copilotUrl(inputs.login) : undefined;
  const templates = ofLogin ? [ofLogin] : factsOf(inputs.addressing.servedAs(provider)).origins;
  const urls = templates.flatMap((template) => fillUrl(template, inputs) ?? []);
  return [...new Set(urls.map((url) => new URL(url).origin))];
}

/** Fills in each `${NAME}`. Nothing unless that makes a web address. */
export function fillUrl(template: string | undefined, inputs: ProviderInputs): string | undefined {
  const url = template?.replace(/\$\{(\w+)\}/g, (unfilled, name: string) => settingOf(name, inputs) ?? unfilled) ?? "";
  const origin = /^https?:/i.test(url) ? URL.parse(url)?.origin : undefined;
  return origin && !origin.includes("${") ? url : undefined;
}

function settingOf(name: string, inputs: ProviderInputs): string | undefined {
  if (name === "GOOGLE_VERTEX_ENDPOINT") return vertexHost(settingOf("GOOGLE_VERTEX_LOCATION", inputs));
  const sources = inputs.addressing.settings[name] ?? [{ variable: name }];
  return sources.map((source) => read(source, inputs)?.trim()).find(Boolean);
}

function read(source: UrlSource, { options, login, variables }: ProviderInputs): string | undefined {
  if ("option" in source) return textAt(options, source.option);
  if ("login" in source) return textAt(login, ...source.login);
  return "variable" in source ? variables[source.variable] : source.fixed;
}

function vertexHost(location = "global"): string {
  if (location === "global") return "aiplatform.googleapis.com";
  const isContinent = location === "eu" || location === "us";
  return isContinent ? `aiplatform.${location}.rep.googleapis.com` : `${location}-aiplatform.googleapis.com`;
}

/** Each plan and each enterprise has a host of its own. */
function copilotUrl(login: JsonObject | undefined): string | undefined {
  const enterprise = textAt(login, "metadata", "enterpriseUrl") ?? textAt(login, "enterpriseUrl");
  const ofEnterprise = enterprise && `https://copilot-api.${enterprise.replace(/^https?:\/\//, "")}`;
  return textAt(login, "metadata", "apiEndpoint") ?? ofEnterprise;
}
