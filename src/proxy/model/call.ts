// One request's way to a model server and back, with the real keys on the far side only.

import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Readable, Transform } from "node:stream";
import zlib from "node:zlib";
import type { Exchange } from "../exchange.ts";
import { clientLeft, pass, readBounded, streamReply } from "../exchange.ts";
import type { ModelRoute, SwappedKey } from "../files.ts";
import { currentToken } from "../logins/renew.ts";
import type { Outbound } from "../outbound.ts";
import { readBody } from "../request-body.ts";
import { endToEnd } from "../tunnel/channel.ts";
import { loginFor, mapHeaders, withKeys, withPlaceholders } from "./swap-keys.ts";

export interface ModelReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable;
  /** The whole body, unless the request has succeeded. */
  readonly error?: string;
}

const LARGEST_ERROR_BYTES = 1024 ** 2;
const UNPACKERS = new Map<string, () => Transform>(
  Object.entries({
    gzip: zlib.createUnzip,
    deflate: zlib.createUnzip,
    br: zlib.createBrotliDecompress,
    zstd: zlib.createZstdDecompress,
  }),
);

export class ModelCall {
  /** Whether the server was reached, and so may have done work. */
  wasSent = false;
  /** When set, the reply is read until then even if its client leaves. */
  until?: Promise<unknown>;

  constructor(
    readonly exchange: Exchange,
    readonly url: URL,
    private readonly route: Pick<ModelRoute, "keys" | "logins">,
    private readonly outbound: Outbound,
  ) {}

  /** Without a `body`, the request's own is sent. */
  async send(body?: Buffer): Promise<ModelReply> {
    const { exchange, url, route, outbound } = this;
    const swapped = loginFor(exchange.headers, url, route.logins ?? []);
    if (!swapped) return this.sendWith(route.keys, body);

    const whole = body ?? (await readBody(exchange));
    const sendWithToken = (value: string): Promise<ModelReply> => {
      const key = { placeholder: swapped.placeholder, value, headers: ["authorization"] };
      return this.sendWith([key, ...route.keys], whole);
    };
    const token = await currentToken(swapped.login, outbound);
    const reply = await sendWithToken(token);
    if (reply.status !== 401) return reply;
    this.wasSent = false;
    const renewed = await currentToken(swapped.login, outbound, token);
    return renewed === token ? reply : sendWithToken(renewed);
  }

  private async sendWith(keys: readonly SwappedKey[], body: Buffer | undefined): Promise<ModelReply> {
    const { exchange } = this;
    // Uncompressed, so that usage, and a key in an error, can be found.
    const headers: IncomingHttpHeaders = { ...withKeys(exchange.headers, keys), "accept-encoding": "identity" };
    if (body && !exchange.stream.endAfterHeaders) headers["content-length"] = String(body.length);
    const request = await this.outbound.request(this.url, exchange.method, headers);
    this.wasSent = true;
    const reply = unpacked(await pass(exchange, request, { body, until: this.until }));
    const hidden = { ...reply, headers: mapHeaders(reply.headers, (text) => withPlaceholders(text, keys)) };
    if (reply.status < 300) return hidden;
    // Some servers quote the key that they reject.
    return {
      ...hidden,
      error: withPlaceholders(await readBounded(reply.body.setEncoding("latin1"), LARGEST_ERROR_BYTES), keys),
    };
  }

  /** Each piece goes out before `watch` sees it. Resolves to whether the server's reply came to its end. */
  async deliver({ status, headers, body, error }: ModelReply, watch?: (chunk: Buffer) => void): Promise<boolean> {
    const { exchange } = this;
    const { stream } = exchange;
    if (error !== undefined) {
      const { "content-length": _, ...rest } = endToEnd(headers);
      if (!stream.destroyed) stream.respond({ ...rest, ":status": status });
      if (stream.writable) stream.end(error, "latin1");
      return true;
    }
    if (!stream.destroyed) streamReply(exchange, { statusCode: status, headers }, body);
    if (watch) body.on("data", watch);
    const left = clientLeft(exchange);
    void left.then(() => body.unpipe(stream).resume());
    return new Promise((resolve) => {
      body.on("end", () => resolve(true)).on("error", () => resolve(false));
      void (this.until ?? left).then(() => resolve(false));
    });
  }
}

/** For a server that compresses what it was asked not to. */
function unpacked(reply: IncomingMessage): ModelReply {
  const status = Number(reply.statusCode);
  const { "content-encoding": encoding = "", "content-length": _, ...headers } = reply.headers;
  const unpacker = UNPACKERS.get(encoding.toLowerCase())?.();
  if (!unpacker) return { status, headers: reply.headers, body: reply };
  reply.on("error", (error) => unpacker.destroy(error));
  return { status, headers, body: reply.pipe(unpacker) };
}
