// HTTP/2 on a pair of pipes: what the two ends of a tunnel share. Either end can be the one that opens streams.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import http2, { type ClientHttp2Session, type ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { Duplex, type Readable, type Writable } from "node:stream";

/** A port on the container's loopback. The `http` ones hand over requests, the `tcp` ones bytes. */
export interface InnerListener {
  readonly name: string;
  readonly speaks: "tcp" | "http";
  /** One that is 0 or taken gives way to a free one. */
  readonly listenPort: number;
  /** Given, it leads to this port of the container, and not through the tunnel. */
  readonly to?: number;
}

export type InnerTask =
  | { readonly task: "listen"; readonly listeners: readonly InnerListener[] }
  | { readonly task: "connect"; readonly port: number };

export type StreamHandler = (stream: ServerHttp2Stream, headers: http2.IncomingHttpHeaders) => void;

/** Names the listener at which a stream began. */
export const ROUTE_HEADER = "patchlab-door";
/** The target of a request, as its client wrote it. */
export const TARGET_HEADER = "patchlab-target";
/** On the first stream only: the port of each listener, as a JSON list. */
export const PORTS_HEADER = "patchlab-ports";
/** Why a request was refused, in one line. */
export const REASON_HEADER = "patchlab-reason";

const MOST_STREAMS = 512;
const HOP_BY_HOP =
  /^(:.*|patchlab-.*|proxy-.*|host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|http2-settings)$/;

export function joinPipes(readable: Readable, writable: Writable): Duplex {
  // The types know only the pair of web streams.
  return Duplex.from({ readable, writable } as unknown as Readable);
}

export function openStreams(pipes: Duplex): ClientHttp2Session {
  return http2.connect("http://tunnel", { createConnection: () => pipes }).on("error", () => pipes.destroy());
}

export function acceptStreams(pipes: Duplex, handle: StreamHandler): void {
  const server = http2.createServer({ settings: { maxConcurrentStreams: MOST_STREAMS } });
  server.on("sessionError", () => pipes.destroy());
  server.on("stream", (stream: ServerHttp2Stream, headers) => {
    stream.on("error", () => stream.destroy());
    handle(stream, headers);
  });
  server.emit("connection", pipes);
}

/** Carries a connection over a new stream, to wherever the other end takes it. */
export function carry(session: ClientHttp2Session, socket: Socket, headers: OutgoingHttpHeaders = {}): void {
  splice(socket, session.request({ ":method": "CONNECT", ":authority": "tunnel", ...headers }));
}

/** Joins a socket and a stream. Each may end its half alone, and an abort of one aborts the other. */
export function splice(socket: Duplex, stream: http2.Http2Stream): void {
  socket.on("error", () => socket.destroy());
  stream.on("error", () => socket.destroy());
  socket.on("close", () => {
    if (!socket.readableEnded || !socket.writableEnded) abort(stream);
  });
  stream.on("close", () => {
    if (stream.rstCode || !stream.readableEnded) socket.destroy();
  });
  socket.pipe(stream);
  stream.pipe(socket);
}

/** Resets a stream, so that the other end cannot take what it has for the whole. */
export function abort(stream: http2.Http2Stream): void {
  stream.destroy(new Error("aborted"));
}

/** The headers that belong to the message, not to one connection. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
