import type { SessionRequest, Setup } from "../../tools/setup.ts";
import type { Tool } from "../../tools/tool.ts";
import { activate } from "./activation.ts";
import { credentialsIn } from "./credentials.ts";
import { buildDelivery, type Extras, guardedFiles } from "./delivery.ts";
import { saveState } from "./helper.ts";
import { interactiveCommand, type LaunchPlan, runTurn } from "./launcher.ts";
import { isDeclared } from "./models.ts";
import { findHostPorts } from "./ports.ts";
import { DEFAULT_VERSION, findHostOpenCode, imageRecipe, isVersion2 } from "./release.ts";
import type { OpenCodeSettings } from "./settings.ts";
import { survey } from "./survey.ts";

/** The built-in tool: at `version` for a sandbox that has one, and otherwise at the host's. */
export async function openCodeTool(settings: OpenCodeSettings, extras: Extras, version?: string): Promise<Tool> {
  const host = await findHostOpenCode();
  const chosen = version ?? host?.version ?? DEFAULT_VERSION;
  return {
    name: "opencode",
    version: chosen,
    defaultBaseImage: "node:22-slim",
    image: imageRecipe(chosen, host),
    prepare: (request) => prepare(request, settings, extras, isVersion2(chosen)),
    saveState,
  };
}

async function prepare(
  request: SessionRequest,
  settings: OpenCodeSettings,
  extras: Extras,
  isVersion2: boolean,
): Promise<Setup> {
  const found = await survey(request, settings, isVersion2);
  const { choices, model, logins, variables, host } = found;
  const plan: LaunchPlan = {
    isVersion2,
    choices,
    model,
    conversation: choices.session ?? request.conversation?.id,
    agent: choices.agent ?? request.conversation?.agent,
    isModelDeclared: model !== undefined && isDeclared(found.config, model),
    guardedFiles: guardedFiles(found),
  };
  const usesProxy = settings.proxy_local_models;
  return {
    usesProxy,
    hostPorts: findHostPorts(found),
    credentials: credentialsIn(variables, logins.accounts, logins.mcp, ...host.documents.map(({ values }) => values)),
    delivery: (route) => buildDelivery(found, extras, route),
    activate: (workplace, route) => activate(found, workplace, route, usesProxy),
    interactiveCommand: (workplace) => interactiveCommand(workplace, plan),
    turn: (workplace, turn) => runTurn(workplace, plan, turn),
  };
}
