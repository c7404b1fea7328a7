import { mkdir, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { HOST_NAME } from "../../engine/container.ts";
import { PatchlabError } from "../../support/errors.ts";
import { writePrivateJson } from "../../support/json.ts";
import { log } from "../../support/log.ts";
import type { Runner } from "../../support/runner.ts";
import type { Route } from "../../tools/setup.ts";
import { activateInside } from "./helper.ts";
import { mcpServers, textsAt } from "./layers.ts";
import { routeLoopbackUrls } from "./loopback.ts";
import { modelName } from "./models.ts";
import type { Survey } from "./survey.ts";

/** Installs the logins, and finds out from inside what will not work. */
export async function activate(survey: Survey, workplace: Runner, route: Route, usesProxy: boolean): Promise<void> {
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
    request.launch.mode === "none" || !survey.modelUrl ? undefined : routeLoopbackUrls(survey.modelUrl, route);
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
    stageLogins(survey),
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
    ? "Let containers reach the host in your firewall, for example: sudo ufw allow in on docker0"
    : "proxy_local_models is false, so the server must listen beyond loopback, for example with OLLAMA_HOST=0.0.0.0";
}

async function stageLogins({ logins, request }: Survey): Promise<void> {
  const path = join(request.stagingFolder, "auth.json");
  if (Object.keys(logins.accounts).length === 0) return rm(path, { force: true });
  await mkdir(request.stagingFolder, { recursive: true, mode: 0o700 });
  await writePrivateJson(path, logins.accounts);
}
