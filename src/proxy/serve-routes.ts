// The host's end of the tunnel. Every stream is the agent's word, and gets only what its door leads to.
import type { Duplex } from "node:stream";
import * as v from "valibot";
import { messageOf } from "../support/errors.ts";
import { parseJson } from "../support/json.ts";
import type { Environment } from "../support/process.ts";
import { type Exchange, join, refuse } from "./exchange.ts";
import type { Door } from "./files.ts";
import { readAllowedHosts, refusalRecorder } from "./host-lists.ts";
import { dial, Outbound } from "./outbound.ts";
import { serveModel } from "./swap-keys.ts";
import {
  abort,
  acceptStreams,
  DOOR_HEADER,
  endToEnd,
  type InnerTask,
  PORTS_HEADER,
  TARGET_HEADER,
} from "./tunnel/channel.ts";
import { serveWeb } from "./web.ts";

const Port = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535));

export function listeningTask(doors: readonly Door[]): InnerTask {
  return {
    task: "listen",
    listeners: doors.map(({ name, kind, listenPort }) => ({
      name,
      listenPort,
      speaks: kind === "port" ? "tcp" : "http",
    })),
  };
}

/** Serves until the pipes close. Resolves once the inner end listens, to the port of each door. */
export async function serveDoors(
  pipes: Duplex,
  doors: readonly Door[],
  folder: string,
  env: Environment,
): Promise<number[]> {
  const outbound = new Outbound(env);
  const lists = { allowedHosts: () => readAllowedHosts(folder), noteRefusal: refusalRecorder(folder) };
  const serve = async (door: Door, exchange: Exchange): Promise<void> => {
    if (door.kind === "web") return serveWeb(exchange, { ...door, ...lists }, outbound);
    if (door.kind === "model") return serveModel(exchange, door, outbound);
    join(exchange, await dial(door));
  };

  const greeting = Promise.withResolvers<string>();
  acceptStreams(pipes, (stream, headers) => {
    const door = doors.find(({ name }) => name === headers[DOOR_HEADER]);
    if (!door) {
      greeting.resolve(String(headers[PORTS_HEADER]));
      return stream.respond({ ":status": 204 });
    }
    const [method, target] = [String(headers[":method"]), String(headers[TARGET_HEADER])];
    const exchange = { stream, method, target, headers: endToEnd(headers) };
    serve(door, exchange).catch((error) =>
      door.kind === "port" ? abort(stream) : refuse(exchange, 502, `the request failed: ${messageOf(error)}`),
    );
  });
  return parseJson(v.pipe(v.array(Port), v.length(doors.length)), await greeting.promise, "The tunnel's greeting");
}
