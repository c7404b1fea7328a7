import { log } from "../../support/log.ts";
import { nameList } from "../../support/text.ts";
import type { Delivery, Setup } from "../../tools/setup.ts";
import type { Tool } from "../../tools/tool.ts";
import { activate, withLogins } from "./activation.ts";
import { cloudLoginAdvice } from "./cloud-logins.ts";
import { stagedCredentials } from "./credentials.ts";
import { buildDelivery, type Extras, guardedFiles } from "./delivery.ts";
import { saveState } from "./helper.ts";
import { hideKeys } from "./hidden-keys.ts";
import { interactiveCommand, type LaunchPlan, runTurn } from "./launcher.ts";
import { ModelNotices } from "./model-notices.ts";
import { findModelServers, ownUrls } from "./model-servers.ts";
import { isDeclared } from "./models.ts";
import { requireModel, withRunningModel } from "./no-model.ts";
import { findHostPorts } from "./ports.ts";
import { DEFAULT_VERSION, EXECUTABLE, findHostOpenCode, imageRecipe, isVersion2 } from "./release.ts";
import { returnLogins } from "./renewed-logins.ts";
import type { OpenCodeSettings } from "./settings.ts";
import { hostedSideModels, sideModelLayer } from "./side-models.ts";
import { type Survey, survey } from "./survey.ts";

/** The built-in tool: at `version` for a sandbox that has one, and otherwise at the host's. */
export async function openCodeTool(settings: OpenCodeSettings, extras: Extras, version?: string): Promise<Tool> {
  const host = await findHostOpenCode();
  const chosen = version ?? host?.version ?? DEFAULT_VERSION;
  return {
    name: "opencode",
    version: chosen,
    defaultBaseImage: "node:22-slim",
    image: imageRecipe(chosen, host),
    vet: (intent) => requireModel(intent, settings, isVersion2(chosen)),
    async prepare(request) {
      const asked = await survey(request, settings, isVersion2(chosen));
      const found = await withRunningModel(asked, settings);
      for (const advice of cloudLoginAdvice(found)) log.warn(advice);
      const replaced = settings.hosted_side_models ? [] : hostedSideModels(found);
      const notices = new ModelNotices(found, replaced, found !== asked);
      const allExtras = { ...extras, forcedConfig: sideModelLayer(found, replaced) };
      return { ...setupFor(found, settings, allExtras, notices), credentials: await stagedCredentials(found) };
    },
    saveState,
    returnLogins: (container, folder) => returnLogins(container, folder, isVersion2(chosen)),
  };
}

function setupFor(
  found: Survey,
  settings: OpenCodeSettings,
  extras: Extras,
  notices: ModelNotices,
  scrub = (delivery: Delivery): Delivery => delivery,
): Omit<Setup, "credentials"> {
  const { isVersion2, request, choices, model } = found;
  const plan: LaunchPlan = {
    isVersion2,
    choices,
    model,
    conversation: choices.session ?? request.conversation?.id,
    agent: choices.agent ?? request.conversation?.agent,
    isModelDeclared: model !== undefined && isDeclared(found.config, model),
    guardedFiles: guardedFiles(found),
    notices,
  };
  const usesProxy = settings.proxy_local_models;
  return {
    usesProxy,
    hostPorts: findHostPorts(found),
    modelServers: findModelServers(found),
    ownUrls: ownUrls(found),
    bunExecutable: EXECUTABLE,
    withoutCredentials() {
      const { survey: keyless, modelServers, leftOut, tooShort, scrub } = hideKeys(found);
      if (tooShort.length > 0) log.warn(`Copied in, being too short to tell from other text: ${nameList(tooShort)}`);
      return {
        leftOut,
        setup: { ...setupFor(keyless, settings, extras, notices, scrub), credentials: [], modelServers },
      };
    },
    delivery: async (route, reach) => withLogins(scrub(await buildDelivery(found, extras, route, reach)), found, route),
    activate: (workplace, route, reach) => activate(found, workplace, { route, reach, usesProxy }),
    interactiveCommand: (workplace) => interactiveCommand(workplace, plan),
    turn: (workplace, turn) => runTurn(workplace, plan, turn),
  };
}
