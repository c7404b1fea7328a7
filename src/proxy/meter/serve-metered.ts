// One model request: asks the run's meter whether it may start, and tells it what the reply has used.

import type { IncomingHttpHeaders } from "node:http";
import type { Exchange } from "../exchange.ts";
import { clientLeft } from "../exchange.ts";
import { LoginError } from "../logins/error.ts";
import type { ModelCall, ModelReply } from "../model/call.ts";
import { readBody } from "../request-body.ts";
import { abort } from "../tunnel/channel.ts";
import type { MeterLink } from "./link.ts";
import type { ModelRequest } from "./model-request.ts";
import { describeRequest } from "./model-request.ts";
import type { Reading } from "./protocol.ts";
import { Tally } from "./tally.ts";

const READING_EVERY_MS = 250;
/** How long a reply is still awaited for its usage, once its client has left. */
const ABANDONED_MS = 60_000;

export async function serveMetered(call: ModelCall, link: MeterLink, isCapped: boolean): Promise<void> {
  const { exchange, url } = call;
  const { stream } = exchange;
  const request = describeRequest(url, exchange.headers, await readBody(exchange));
  if (isCapped && request.blindSpot) return refuseUncounted(exchange, `this request, as ${request.blindSpot}`);
  const answer = await Promise.race([link.ask(request.ask), clientLeft(exchange)]);
  if (stream.destroyed) return;
  if (answer?.refusal) return refuseAsProvider(exchange, answer.refusal);
  if (!answer && isCapped) return refuseAfterRun(exchange);
  if (isCapped) void link.closed.then(() => stream.writableEnded || abort(stream));
  let isGivenUp = false;
  const giveUp = async (): Promise<void> => {
    await clientLeft(exchange);
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, ABANDONED_MS);
      void link.closed.then(() => clearTimeout(timer));
    });
    isGivenUp = true;
  };
  // A provider stops a stream that is cut, but may finish and bill any other request.
  if (isCapped && !request.isStream) call.until = Promise.race([link.closed, giveUp()]);

  const started = performance.now();
  const tally = new Tally(request.ask);
  const soFar = (): Reading => tally.reading(isGivenUp ? Infinity : performance.now() - started);
  const reply = await send(call, request, isCapped).catch((error) => {
    link.report(call.wasSent ? soFar() : { kind: "rejected", status: error instanceof LoginError ? 401 : 502 });
    throw error;
  });
  if (reply.error !== undefined) {
    link.report({ kind: "rejected", status: reply.status, retryAfterMs: retryAfterMs(reply.headers) });
    return void (await call.deliver(reply));
  }

  let reported = 0;
  const isWhole = await call.deliver(reply, (chunk) => {
    tally.write(chunk);
    if (performance.now() - reported < READING_EVERY_MS) return;
    reported = performance.now();
    link.report(soFar());
  });
  link.report(isWhole ? tally.reading() : soFar());
}

async function send(call: ModelCall, { body, bodyWithUsage }: ModelRequest, isCapped: boolean): Promise<ModelReply> {
  if (!isCapped || !bodyWithUsage) return call.send(body);
  const reply = await call.send(bodyWithUsage());
  // A server that does not know the field, such as Mistral's, sends its usage unasked.
  return reply.error?.includes("stream_options") ? call.send(body) : reply;
}

export function refuseUncounted(exchange: Exchange, subject: string): void {
  refuseAsProvider(exchange, `this run has a spending cap, which cannot count ${subject}`);
}

export function refuseAfterRun(exchange: Exchange): void {
  refuseAsProvider(exchange, "the run had a spending cap, and has ended. The user can go on with: patchlab resume");
}

/** In a form that the clients of every protocol show, and with the one status that none of them tries again. */
function refuseAsProvider({ stream }: Exchange, reason: string): void {
  if (stream.destroyed) return;
  const error = { type: "invalid_request_error", code: "patchlab_cap", message: `patchlab: ${reason}` };
  stream.respond({ ":status": 400, "content-type": "application/json" });
  stream.resume();
  stream.end(JSON.stringify({ type: "error", error }));
}

function retryAfterMs({ "retry-after": after, "retry-after-ms": exact }: IncomingHttpHeaders): number | undefined {
  const readings = [Number(exact), Number(after) * 1000, Date.parse(after ?? "") - Date.now()];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
