// One request that came out of the tunnel, and the ways to answer it.

import { once } from "node:events";
import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { Transform } from "node:stream";
import { abort, endToEnd, REASON_HEADER, splice } from "./tunnel/channel.ts";

export interface Exchange {
  readonly stream: ServerHttp2Stream;
  readonly method: string;
  /** A path, a whole URL, or the `host:port` of a CONNECT. */
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
}

export function refuse({ stream }: Exchange, status: number, reason: string): void {
  if (stream.destroyed) return;
  if (stream.headersSent) return void abort(stream);
  const line = `patchlab: ${reason}`.replace(/[^ -~]/g, " ");
  stream.respond({ ":status": status, "content-type": "text/plain", [REASON_HEADER]: line });
  stream.resume();
  if (stream.writable) stream.end(`${line}\n`);
}

export function join({ stream }: Exchange, socket: Socket): void {
  if (stream.destroyed) return void socket.destroy();
  stream.respond({ ":status": 200 });
  splice(socket, stream);
}

export interface PassOptions {
  /** Where it has been read already. */
  readonly body?: Buffer;
  /** When to give the request up, if not when its client leaves. */
  readonly until?: Promise<unknown>;
}

/** Sends the request's body on, and waits for the head of the reply. */
export async function pass(
  exchange: Exchange,
  request: ClientRequest,
  { body, until }: PassOptions = {},
): Promise<IncomingMessage> {
  const { stream } = exchange;
  request.setHeader("connection", "close");
  request.on("error", () => stream.headersSent && abort(stream));
  void (until ?? clientLeft(exchange)).then(() => request.destroy());
  if (body) request.end(body);
  else pipeBody(exchange, request);
  const [reply] = await once(request, "response");
  return reply;
}

export function clientLeft({ stream }: Exchange): Promise<undefined> {
  return new Promise((resolve) =>
    stream.destroyed ? resolve(undefined) : stream.once("close", () => resolve(undefined)),
  );
}

function pipeBody({ stream, headers }: Exchange, request: ClientRequest): void {
  // Bytes outside the body's frame would reach the server as a second request, which nobody has checked.
  const length = headers["content-length"];
  if (length === undefined && !stream.endAfterHeaders) request.setHeader("transfer-encoding", "chunked");
  const body = length === undefined ? stream : stream.pipe(atMost(Number(length)));
  body.on("error", (error) => request.destroy(error));
  body.pipe(request);
}

function atMost(bytes: number): Transform {
  let left = bytes;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      left -= chunk.length;
      if (left >= 0) done(null, chunk);
      else done(new Error("the body is longer than its content-length"));
    },
  });
}

/** Each piece goes out as it arrives. */
export function streamReply(
  { stream }: Exchange,
  head: Pick<IncomingMessage, "statusCode" | "headers">,
  body: Readable,
): void {
  stream.respond({ ...endToEnd(head.headers), ":status": head.statusCode });
  body.on("error", () => abort(stream));
  // The reply to a HEAD, for one, ends with its headers.
  if (stream.writable) body.pipe(stream);
  else body.resume();
}

/** `reply` has had its encoding set. */
export async function readBounded(reply: Readable, mostCharacters: number): Promise<string> {
  let text = "";
  for await (const chunk of reply) {
    text += chunk;
    if (text.length > mostCharacters) throw new Error("the server's answer is too long");
  }
  return text;
}
