import { log } from "../../cli/output/log.ts";
import { nameList } from "../../support/text.ts";
import type { Delivery, ToolSession } from "../../tools/session.ts";
import type { Tool } from "../../tools/tool.ts";
import { buildDelivery, type Extras, guardedFiles } from "./config/delivery.ts";
import { activate, withLogins } from "./credentials/activation.ts";
import { cloudLoginAdvice } from "./credentials/cloud-logins.ts";
import { stagedCredentials } from "./credentials/find.ts";
import { hideKeys } from "./credentials/host-keys.ts";
import { returnLogins } from "./credentials/renewed-logins.ts";
import { saveState } from "./helper/host.ts";
import { DEFAULT_VERSION, EXECUTABLE, findHostOpenCode, imageRecipe, isVersion2 } from "./install.ts";
import { isDeclared } from "./models/choose.ts";
import { requireModel, withRunningModel } from "./models/no-model.ts";
import { ModelNotices } from "./models/notices.ts";
import { hostedSideModels, sideModelLayer } from "./models/side-models.ts";
import { findHostPorts } from "./providers/host-ports.ts";
import { findModelServers, ownUrls } from "./providers/model-servers.ts";
import { interactiveCommand, type LaunchPlan, runTurn } from "./run/launcher.ts";
import { readSessionConfig, type SessionConfig } from "./session-config.ts";
import type { OpenCodeSettings } from "./settings.ts";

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
      const asked = await readSessionConfig(request, settings, isVersion2(chosen));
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
  found: SessionConfig,
  settings: OpenCodeSettings,
  extras: Extras,
  notices: ModelNotices,
  scrub = (delivery: Delivery): Delivery => delivery,
): Omit<ToolSession, "credentials"> {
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
      const { session: keyless, modelServers, leftOut, tooShort, scrub } = hideKeys(found);
      if (tooShort.length > 0) log.warn(`Copied in, being too short to tell from other text: ${nameList(tooShort)}`);
      return {
        leftOut,
        setup: { ...setupFor(keyless, settings, extras, notices, scrub), credentials: [], modelServers },
      };
    },
    delivery: async (route, reach) => withLogins(scrub(await buildDelivery(found, extras, route, reach)), found, route),
    activate: (sandbox, route, reach) => activate(found, sandbox, { route, reach, usesProxy }),
    interactiveCommand: (sandbox) => interactiveCommand(sandbox, plan),
    turn: (sandbox, turn) => runTurn(sandbox, plan, turn),
  };
}
