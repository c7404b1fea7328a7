// One session of an agent, from what the host has to what the container gets.

import { join, posix } from "node:path";
import { FileSet } from "../../support/file-set.ts";
import { nameList } from "../../support/text.ts";
import type { NetworkNeeds } from "../../tools/network.ts";
import { NO_NETWORK_NEEDS } from "../../tools/network.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { PrepareRequest } from "../../tools/tool.ts";
import { hideInDelivery } from "../shared/placeholders.ts";
import { baseUrlInside, providerNeeds } from "../shared/provider.ts";
import type { Agent, AgentConfig, Selection } from "./agent.ts";
import type { CredentialPlan } from "./credentials.ts";
import { planCredentials } from "./credentials.ts";
import { programOf } from "./install.ts";
import { mcpNeeds, routeMcpServers } from "./mcp-servers.ts";
import type { AgentContext } from "./read-config.ts";
import { readAgentConfig } from "./read-config.ts";
import { runTurn } from "./turn.ts";
import { UserFiles } from "./user-files.ts";

export async function prepareSession(
  context: AgentContext,
  request: PrepareRequest,
  asked: Selection,
): Promise<ToolSession> {
  const { agent } = context;
  const config = await readAgentConfig(context, request.launch, request.project.hostRoot);
  const selection = { ...asked, flags: config.flags };
  const host = new UserFiles(context, request.project);
  await host.bringOwn(config.instructions);
  const [settings, mcpServers] = [await host.relocate(config.settings), await host.relocate(config.mcpServers)];
  const plan = planCredentials(config, host.files, request.keys);
  if (request.launch.mode !== "none") reportOmissions(context, config, host, plan);

  return {
    needs: needsOf(agent, config, request, selection),
    credentials: plan.credentials,
    leftOut: plan.leftOut,
    async delivery(network) {
      const { containerRoot, folder } = request.project;
      const written = config.write({
        settings,
        mcpServers: routeMcpServers(mcpServers, agent.mcpHeadersKey, network),
        variables: Object.fromEntries(Object.entries(config.variables).map(([name, text]) => [name, plan.hide(text)])),
        baseUrl: config.provider && baseUrlInside(config.provider, network),
        trustedFolders: [containerRoot, posix.join(containerRoot, folder)],
        isUnattended: request.launch.mode === "prompt",
      });
      const files = new FileSet();
      for (const [path, file] of host.files) files.set(path, file);
      for (const [path, content] of Object.entries(written.files)) files.set(path, { content });
      addNote(files, join(agent.folder, config.instructions), request);
      const delivery = { files, replaces: host.replacedPaths(config.instructions), environment: written.environment };
      return hideInDelivery(delivery, plan.hide);
    },
    activate: async () => {},
    interactiveCommand: async () => [programOf(agent), ...agent.tuiArguments(selection)],
    turn: (sandbox, turn) => runTurn(sandbox, agent, selection, turn),
  };
}

function needsOf(agent: Agent, config: AgentConfig, { keys }: PrepareRequest, selection: Selection): NetworkNeeds {
  const model = selection.model ?? config.model ?? `the model of ${agent.displayName}`;
  const ofProvider = config.provider ? providerNeeds(config.provider, keys, model) : NO_NETWORK_NEEDS;
  const ofServers = mcpNeeds(config.mcpServers);
  return {
    ...ofProvider,
    hostPorts: [...ofProvider.hostPorts, ...ofServers.hostPorts],
    ownUrls: [...ofServers.ownUrls, ...(config.missingLogin?.signInUrls ?? [])],
  };
}

function reportOmissions(
  { agent, events }: AgentContext,
  { leftBehind }: AgentConfig,
  { withheld, files }: UserFiles,
  { tooShort }: CredentialPlan,
): void {
  const subject = `your ${agent.displayName} configuration`;
  if (leftBehind.length > 0) events.info(`Not taken along from ${subject}: ${nameList(leftBehind)}`);
  if (files.unreadable.length > 0)
    events.warn(`These files of ${subject} cannot be read: ${nameList(files.unreadable)}`);
  if (tooShort.length > 0) events.warn(`Copied in, being too short to tell from other text: ${nameList(tooShort)}`);
  if (withheld.length === 0) return;
  events.info(
    `Withheld as secret from ${subject}: ${nameList(withheld)}`,
    `To bring them in, set tool_configuration.${agent.name}.copy_secret_files in ~/.patchlab/configuration.yaml`,
  );
}

/** In the TUI no prompt is ours, so it goes after the user's own instructions. */
function addNote(files: FileSet, path: string, request: PrepareRequest): void {
  const note = request.launch.mode === "interactive" && request.note?.();
  if (note) files.set(path, { content: [files.text(path), note].filter(Boolean).join("\n\n") });
}
