import { posix } from "node:path";
import { HOST_NAME } from "../../engine/container.ts";
import { PatchlabError } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import type { Runner } from "../../support/runner.ts";
import type { Reach, Route } from "../../tools/setup.ts";
import { activateInside } from "./helper.ts";
import { mcpServers, textsAt } from "./layers.ts";
import { routeLoopbackUrls } from "./loopback.ts";
import { standInUrl } from "./model-servers.ts";
import { modelName } from "./models.ts";
import { stageLogins } from "./renewed-logins.ts";
import type { Survey } from "./survey.ts";

export interface Connections {
  readonly route: Route;
  readonly reach?: Reach;
  readonly usesProxy: boolean;
}

/** Installs the logins, and finds out from inside what will not work. */
export async function activate(
  survey: Survey,
  workplace: Runner,
  { route, reach, usesProxy }: Connections,
): Promise<void> {
  const { isVersion2, logins, request, model } = survey;
  const accounts = Object.fromEntries(
    Object.entries(logins.accounts).map(([id, login]) => [routeLoopbackUrls(id, route), login]),
  );
  const servers = mcpServers(survey.config).flatMap(({ path, server }) => {
    const [command] = textsAt(server, "command");
    const isStaged =
      command !== undefined && survey.host.files.has(survey.host.stagedPath(survey.host.resolve(command, "/")));
    return command && !isStaged ? [{ name: path.at(-1), command }] : [];
  });
  const modelUrl =
    request.launch.mode === "none" || !survey.modelUrl
      ? undefined
      : (standInUrl(survey.modelUrl, reach) ?? routeLoopbackUrls(survey.modelUrl, route));
  const [{ missingCommands, connectionFailure }] = await Promise.all([
    activateInside(workplace, {
      task: "activate",
      isVersion2,
      accounts,
      mcp: logins.mcp,
      commands: servers.map(({ command }) => command),
      workingFolder: posix.join(request.project.containerRoot, request.project.folder),
      modelUrl,
    }),
    stageLogins(request.stagingFolder, logins.accounts),
  ]);

  for (const { name, command } of servers.filter((server) => missingCommands.includes(server.command))) {
    log.warn(
      `The MCP server ${name} will not start: the image has no ${command}. Choose a base that has it with --image`,
    );
  }
  if (!model || !modelUrl || !connectionFailure) return;
  const { host, hostname } = new URL(modelUrl);
  const problem = `The sandbox cannot reach ${host}, which serves ${modelName(model)} (${connectionFailure})`;
  if (!survey.isModelUrlCertain) return log.warn(problem);
  throw new PatchlabError(problem, { hints: [connectionAdvice(hostname === HOST_NAME, usesProxy)] });
}

function connectionAdvice(isOnHost: boolean, usesProxy: boolean): string {
  if (!isOnHost) return "Check that the server is up, and that containers have a network";
  return usesProxy
    ? "The sandbox's proxy has stopped; run the command again"
    : "proxy_local_models is false, so the server must listen beyond loopback, for example with OLLAMA_HOST=0.0.0.0";
}
