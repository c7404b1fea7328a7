// Makes a tool of an agent.

import { PatchlabError, UsageError } from "../../support/errors.ts";
import type { Interaction } from "../../support/events.ts";
import type { ToolRequest } from "../../tools/registry.ts";
import type { Launch, PrepareRequest, Tool } from "../../tools/tool.ts";
import { DEFAULT_BASE_IMAGE } from "../shared/container.ts";
import { parseBaseUrl } from "../shared/provider.ts";
import type { Agent, Selection } from "./agent.ts";
import { findConversation, readTranscript, saveConversations } from "./conversations.ts";
import { readLaunch } from "./flags.ts";
import { BUN, findHostAgent, imageRecipe } from "./install.ts";
import type { AgentContext } from "./read-config.ts";
import { readAgentConfig } from "./read-config.ts";
import { prepareSession } from "./session.ts";
import type { AgentSettings } from "./settings.ts";

export async function agentTool(
  agent: Agent,
  request: ToolRequest,
  settings: AgentSettings,
  { events }: Interaction,
): Promise<Tool> {
  if (request.packs.length > 0) throw new UsageError(`Packs are for OpenCode, not for ${agent.displayName}`);
  const version =
    request.version ?? settings.version ?? (await findHostAgent(agent, events))?.version ?? agent.defaultVersion;
  const context: AgentContext = { agent, settings, events };
  let model: string | undefined;
  /** Of the latest turn, if that ended well. It spares a search of the agent's files. */
  let conversation: string | undefined;
  return {
    name: agent.name,
    version,
    capabilities: { takesPrompt: true, takesProse: true, choosesModel: true, reportsUsage: false, canBeMetered: true },
    defaultBaseImage: DEFAULT_BASE_IMAGE,
    image: imageRecipe(agent, version),
    bunExecutable: BUN,
    needlessHosts: agent.needlessHosts,
    preflight: ({ launch }) => explainLogin(context, launch),
    async prepare(request) {
      const selection = selectionFor(agent, request);
      if (request.launch.mode !== "none") model = selection.model;
      const session = await prepareSession(context, request, selection);
      return {
        ...session,
        async *turn(sandbox, turn) {
          conversation = undefined;
          let named: string | undefined;
          for await (const event of session.turn(sandbox, turn)) {
            if (event.kind === "conversation") named = event.id;
            if (event.kind === "exit" && event.code === 0) conversation = named;
            yield event;
          }
        },
      };
    },
    async saveState(container, request) {
      const [id] = await Promise.all([
        conversation ?? findConversation(container, agent.conversations, request.since),
        saveConversations(container, agent.conversations, request),
      ]);
      return id ? { id, model } : undefined;
    },
    readTranscript: (container, since) => readTranscript(container, agent.conversations, since),
  };
}

function selectionFor(agent: Agent, { launch, conversation }: PrepareRequest): Selection {
  const { model, flags } = readLaunch(agent, launch);
  return {
    model: model ?? (agent.forgetsModel ? conversation?.model : undefined),
    conversation: conversation?.id,
    flags,
  };
}

/** Says how the agent will sign in, and refuses a run in which it could not. */
async function explainLogin(context: AgentContext, launch: Launch): Promise<void> {
  const { agent, events } = context;
  if (launch.mode === "none") return;
  const { missingLogin, loginNotice, provider } = await readAgentConfig(context, launch);
  if (provider) parseBaseUrl(provider.baseUrl);
  if (loginNotice) events.info(loginNotice);
  if (!missingLogin) return;
  const { problem, advice, signInUrls } = missingLogin;
  if (signInUrls.length === 0) throw new PatchlabError(problem, { hints: advice });
  if (launch.mode === "interactive") return events.info(`${problem}, so sign in inside the sandbox`, ...advice);
  const inside = `Or sign in inside a sandbox, with patchlab create --tool ${agent.name}, and then use patchlab resume -p`;
  throw new PatchlabError(problem, { hints: [...advice, inside] });
}
