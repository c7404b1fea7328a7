import type { Container } from "../engine/container.ts";
import { PatchlabError } from "../support/errors.ts";
import type { ProxyRoute } from "./files.ts";
import { finishRenewals } from "./logins/renew.ts";
import { listeningTask, serveRoutes } from "./serve-routes.ts";
import type { Service } from "./service.ts";
import { startTunnel } from "./tunnel/start.ts";

const TUNNEL_START_MS = 30_000;

export async function overTunnel(
  stack: DisposableStack,
  container: Container,
  routes: readonly ProxyRoute[],
  runtime: string,
  folder: string,
): Promise<Service> {
  const { pipes, ended } = stack.use(startTunnel(container, runtime, listeningTask(routes)));
  const silence = new Promise<string>((resolve) => setTimeout(resolve, TUNNEL_START_MS, "It does not answer").unref());
  const ports = await Promise.race([serveRoutes(pipes, routes, folder, process.env), ended, silence]);
  if (typeof ports === "string") throw new PatchlabError(`The tunnel's inner end did not start\n${ports}`);
  return { ports, ended, finish: finishRenewals };
}
