// The host's end of the tunnel. Every stream is the agent's word, and gets only what its route leads to.

import type { Duplex } from "node:stream";
import * as v from "valibot";
import { messageOf } from "../support/errors.ts";
import { parseJson } from "../support/json.ts";
import type { Environment } from "../support/process.ts";
import { Port } from "../support/schemas.ts";
import { type Exchange, join, refuse } from "./exchange.ts";
import type { ProxyRoute } from "./files.ts";
import { readAllowedHosts, refusalRecorder } from "./host-lists.ts";
import { LoginError } from "./logins/error.ts";
import { serveModel } from "./model/serve.ts";
import { dial, Outbound } from "./outbound.ts";
import {
  abort,
  acceptStreams,
  endToEnd,
  type InnerTask,
  PORTS_HEADER,
  ROUTE_HEADER,
  TARGET_HEADER,
} from "./tunnel/channel.ts";
import { serveWeb } from "./web.ts";

export function listeningTask(routes: readonly ProxyRoute[]): InnerTask {
  return {
    task: "listen",
    listeners: routes.map((route) => ({
      name: route.name,
      listenPort: route.listenPort,
      speaks: route.kind === "web" || route.kind === "model" ? "http" : "tcp",
      to: route.kind === "alias" ? route.to : undefined,
    })),
  };
}

/** Serves until the pipes close. Resolves once the inner end listens, to the port of each route. */
export async function serveRoutes(
  pipes: Duplex,
  routes: readonly ProxyRoute[],
  folder: string,
  env: Environment,
): Promise<number[]> {
  const outbound = new Outbound(env);
  const lists = { allowedHosts: () => readAllowedHosts(folder), noteRefusal: refusalRecorder(folder) };
  const serve = async (route: ProxyRoute, exchange: Exchange): Promise<void> => {
    if (route.kind === "web") return serveWeb(exchange, { ...route, ...lists }, outbound);
    if (route.kind === "model") return serveModel(exchange, route, outbound, folder);
    if (route.kind === "alias") return abort(exchange.stream);
    join(exchange, await dial(route));
  };

  const greeting = Promise.withResolvers<string>();
  acceptStreams(pipes, (stream, headers) => {
    const route = routes.find(({ name }) => name === headers[ROUTE_HEADER]);
    if (!route) {
      greeting.resolve(String(headers[PORTS_HEADER]));
      return stream.respond({ ":status": 204 });
    }
    const [method, target] = [String(headers[":method"]), String(headers[TARGET_HEADER])];
    const exchange = { stream, method, target, headers: endToEnd(headers) };
    serve(route, exchange).catch((error) => {
      if (route.kind === "port") abort(stream);
      else if (error instanceof LoginError) refuse(exchange, 401, error.message);
      else refuse(exchange, 502, `the request failed: ${messageOf(error)}`);
    });
  });
  return parseJson(v.pipe(v.array(Port), v.length(routes.length)), await greeting.promise, "The tunnel's greeting");
}
