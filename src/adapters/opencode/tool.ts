import type { Interaction } from "../../support/events.ts";
import { nameList } from "../../support/text.ts";
import type { ToolRequest } from "../../tools/registry.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { PrepareRequest, Tool } from "../../tools/tool.ts";
import { mergeConfigs } from "../shared/json.ts";
import { buildDelivery, guardedFiles } from "./config/delivery.ts";
import type { Extras } from "./config/extras.ts";
import { extrasFor } from "./config/extras.ts";
import { activate, withLogins } from "./credentials/activation.ts";
import { cloudLoginAdvice } from "./credentials/cloud-logins.ts";
import { stagedCredentials } from "./credentials/find.ts";
import { holdLogins } from "./credentials/held-logins.ts";
import { hideKeys } from "./credentials/host-keys.ts";
import { borrowLogins } from "./credentials/lent-logins.ts";
import { returnLogins } from "./credentials/renewed-logins.ts";
import { dialectOf } from "./dialects/versions.ts";
import { DEFAULT_VERSION, findHostOpenCode, imageRecipe } from "./install.ts";
import { isDeclared } from "./models/choose.ts";
import { requireModel, withRunningModel } from "./models/no-model.ts";
import { ModelNotices } from "./models/notices.ts";
import { hostedSideModels, sideModelLayer } from "./models/side-models.ts";
import { EXECUTABLE } from "./paths.ts";
import { findHostPorts } from "./providers/host-ports.ts";
import { findLoginServers, loginServerLayer, signInAdvice } from "./providers/login-servers.ts";
import { isMetered, withPricing } from "./providers/metering.ts";
import { findModelServers, ownUrls } from "./providers/model-servers.ts";
import { interactiveCommand, type LaunchPlan, runTurn } from "./run/launcher.ts";
import { saveState } from "./save-state.ts";
import type { OpenCodeContext } from "./session-config.ts";
import { readSessionConfig, type SessionConfig } from "./session-config.ts";
import type { OpenCodeSettings } from "./settings.ts";
import { readTranscript } from "./transcript.ts";

export async function openCodeTool(
  { version: recorded, packs }: ToolRequest,
  settings: OpenCodeSettings,
  interaction: Interaction,
): Promise<Tool> {
  const { events } = interaction;
  const extras = extrasFor(packs, settings);
  const host = await findHostOpenCode(events);
  const version = recorded ?? host?.version ?? DEFAULT_VERSION;
  const context: OpenCodeContext = { settings, dialect: dialectOf(version), events };
  return {
    name: "opencode",
    version,
    capabilities: { takesPrompt: true, takesProse: true, choosesModel: true, reportsUsage: true, canBeMetered: true },
    defaultBaseImage: "node:22-slim",
    image: imageRecipe(version, host),
    bunExecutable: EXECUTABLE,
    preflight: (intent) => requireModel(intent, context, interaction.confirm),
    prepare: (request) => prepare(request, context, extras),
    saveState,
    readTranscript,
    returnLogins: (container, folder) => returnLogins(container, folder, context),
  };
}

async function prepare(request: PrepareRequest, context: OpenCodeContext, extras: Extras): Promise<ToolSession> {
  const { settings, events } = context;
  const configured = await borrowLogins(holdLogins(await readSessionConfig(request, context)));
  const withKeys = await withRunningModel(configured, context);
  for (const advice of cloudLoginAdvice(withKeys)) events.warn(advice);
  const signIn = signInAdvice(withKeys);
  if (signIn) events.info(signIn);
  const replacedModels = settings.hosted_side_models ? [] : hostedSideModels(withKeys);
  const wasModelFound = withKeys !== configured;
  const notices = new ModelNotices(withKeys, replacedModels, wasModelFound);

  const hidden = request.keys === "host" ? hideKeys(withKeys) : undefined;
  if (hidden?.tooShort.length)
    events.warn(`Copied in, being too short to tell from other text: ${nameList(hidden.tooShort)}`);
  const session = hidden?.session ?? withKeys;
  const plan = launchPlan(session, notices);
  const usesProxy = settings.proxy_local_models;
  const servers = hidden?.modelServers ?? findModelServers(session);
  return {
    credentials: hidden ? [] : await stagedCredentials(session),
    leftOut: hidden?.leftOut ?? [],
    needs: {
      usesProxy,
      hostPorts: findHostPorts(session),
      modelServers: withPricing(session, servers),
      isMetered: isMetered(session, servers, usesProxy),
      loginServers: findLoginServers(session),
      ownUrls: ownUrls(session),
    },
    async delivery(network) {
      const forcedConfig = mergeConfigs([sideModelLayer(withKeys, replacedModels), loginServerLayer(session, network)]);
      const delivery = await buildDelivery(session, { ...extras, forcedConfig }, network);
      return withLogins(hidden?.scrub(delivery) ?? delivery, session, network);
    },
    activate: (sandbox, network) => activate(session, sandbox, network, usesProxy),
    interactiveCommand: (sandbox) => interactiveCommand(sandbox, plan, events),
    turn: (sandbox, turn) => runTurn(sandbox, plan, turn),
  };
}

function launchPlan(session: SessionConfig, notices: ModelNotices): LaunchPlan {
  const { dialect, request, choices, model } = session;
  return {
    dialect,
    choices,
    model,
    conversation: choices.session ?? request.conversation?.id,
    agent: choices.agent ?? request.conversation?.agent,
    isModelDeclared: model !== undefined && isDeclared(session.config, model),
    guardedFiles: guardedFiles(session),
    notices,
  };
}
