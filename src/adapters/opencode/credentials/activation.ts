import { posix } from "node:path";
import { HOST_NAME } from "../../../engine/container.ts";
import { modelName } from "../../../opencode/model-choice.ts";
import { FileSet } from "../../../support/file-set.ts";
import type { Runner } from "../../../support/runner.ts";
import type { NetworkView } from "../../../tools/network.ts";
import type { Delivery } from "../../../tools/session.ts";
import { ModelUnavailableError } from "../../../tools/tool.ts";
import { textsAt } from "../../shared/json.ts";
import { routeLoopbackUrls, standInUrl } from "../../shared/urls.ts";
import { mcpServers } from "../config/layers.ts";
import { activateInside } from "../helper/host.ts";
import { AUTH_FILE, MCP_AUTH_FILE, STAGED_IDS, stagedIds } from "../helper/inner/protocol.ts";
import type { SessionConfig } from "../session-config.ts";
import type { Accounts, Logins } from "./logins.ts";
import { stageLogins } from "./renewed-logins.ts";

/** Installs the logins, and finds out from inside what will not work. */
export async function activate(
  session: SessionConfig,
  sandbox: Runner,
  network: NetworkView,
  usesProxy: boolean,
): Promise<void> {
  const { dialect, logins, request, model } = session;
  const servers = mcpServers(session.config).flatMap(({ path, server }) => {
    const [command] = textsAt(server, "command");
    const isStaged =
      command !== undefined && session.host.files.has(session.host.stagedPath(session.host.resolve(command, "/")));
    return command && !isStaged ? [{ name: path.at(-1), command }] : [];
  });
  const modelUrl = urlToTry(session, network, usesProxy);
  await stageLogins(request.stagingFolder, logins.accounts);
  if (deliversLogins(session) && servers.length === 0 && !modelUrl) return;
  const { missingCommands, connectionFailure } = await activateInside(sandbox, {
    task: "activate",
    loginStore: dialect.loginStore,
    accounts: routedAccounts(session, network),
    mcp: logins.mcp,
    commands: servers.map(({ command }) => command),
    workingFolder: posix.join(request.project.containerRoot, request.project.folder),
    modelUrl,
  });

  for (const { name, command } of servers.filter((server) => missingCommands.includes(server.command))) {
    session.events.warn(
      `The MCP server ${name} will not start: the image has no ${command}. Choose a base that has it with --image`,
    );
  }
  if (!model || !modelUrl || !connectionFailure) return;
  const { host, hostname } = new URL(modelUrl);
  const problem = `The sandbox cannot reach ${host}, which serves ${modelName(model)} (${connectionFailure})`;
  if (!session.isModelUrlCertain) return session.events.warn(problem);
  const advice =
    hostname === HOST_NAME
      ? "proxy_local_models is false, so the server must listen beyond loopback, for example with OLLAMA_HOST=0.0.0.0"
      : "Check that the server is up, and that containers have a network";
  throw new ModelUnavailableError(problem, { hints: [advice] });
}

/** Adds the logins where they are plain files with nothing to merge, which mostly leaves `activate` no work inside. */
export function withLogins(delivery: Delivery, session: SessionConfig, network: NetworkView): Delivery {
  if (!deliversLogins(session)) return delivery;
  const [accounts, { mcp }] = [routedAccounts(session, network), session.logins];
  const files = new FileSet();
  for (const [path, file] of delivery.files) files.set(path, file);
  const contents = { [AUTH_FILE]: accounts, [MCP_AUTH_FILE]: mcp, [STAGED_IDS]: stagedIds(accounts, mcp) };
  for (const [path, entries] of Object.entries(contents)) {
    if (Object.keys(entries).length > 0) files.set(path, { content: JSON.stringify(entries) });
  }
  return { ...delivery, files };
}

function deliversLogins({ request, dialect, logins }: SessionConfig): boolean {
  const needsImport = dialect.loginStore === "database" && Object.keys(accountsInside(logins)).length > 0;
  return request.isContainerNew && !needsImport;
}

function routedAccounts({ logins }: SessionConfig, network: NetworkView): Accounts {
  return Object.fromEntries(
    Object.entries(accountsInside(logins)).map(([id, login]) => [routeLoopbackUrls(id, network), login]),
  );
}

function accountsInside({ accounts, held }: Logins): Accounts {
  return { ...accounts, ...Object.fromEntries(held.flatMap(({ id, account }) => (account ? [[id, account]] : []))) };
}

/** Nothing for a model behind our proxy, both ends of which have been tried already. */
function urlToTry({ request, modelUrl }: SessionConfig, network: NetworkView, usesProxy: boolean): string | undefined {
  if (request.launch.mode === "none" || !modelUrl || standInUrl(modelUrl, network)) return undefined;
  const routed = routeLoopbackUrls(modelUrl, network);
  return usesProxy && routed !== modelUrl ? undefined : routed;
}
