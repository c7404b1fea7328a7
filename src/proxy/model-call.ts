// One request's way to a model server and back, with the real keys on the far side only.

import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Readable, Transform } from "node:stream";
import zlib from "node:zlib";
import type { Exchange } from "./exchange.ts";
import { pass, streamReply } from "./exchange.ts";
import type { SwappedKey } from "./files.ts";
import type { Outbound } from "./outbound.ts";
import { mapHeaders, withKeys, withPlaceholders } from "./swap-keys.ts";
import { endToEnd } from "./tunnel/channel.ts";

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

  constructor(
    readonly exchange: Exchange,
    readonly url: URL,
    private readonly keys: readonly SwappedKey[],
    private readonly outbound: Outbound,
  ) {}

  /** Without a `body`, the request's own is passed on as it arrives. */
  async send(body?: Buffer, { isUnpacked = false } = {}): Promise<ModelReply> {
    const { exchange, keys } = this;
    // Uncompressed, so that usage, and a key in an error, can be found.
    const headers: IncomingHttpHeaders = { ...withKeys(exchange.headers, keys), "accept-encoding": "identity" };
    if (body) headers["content-length"] = String(body.length);
    if (isUnpacked) delete headers["content-encoding"];
    const request = await this.outbound.request(this.url, exchange.method, headers);
    this.wasSent = true;
    const reply = unpacked(await pass(exchange, request, body));
    const hidden = { ...reply, headers: mapHeaders(reply.headers, (text) => withPlaceholders(text, keys)) };
    // Some servers quote the key that they reject.
    return reply.status < 300 ? hidden : { ...hidden, error: withPlaceholders(await readError(reply), keys) };
  }

  /** Each piece goes out before `watch` sees it. Resolves to whether the server's reply came to its end. */
  async deliver({ status, headers, body, error }: ModelReply, watch?: (chunk: Buffer) => void): Promise<boolean> {
    const { stream } = this.exchange;
    if (stream.destroyed) return false;
    if (error !== undefined) {
      const { "content-length": _, ...rest } = endToEnd(headers);
      stream.respond({ ...rest, ":status": status });
      if (stream.writable) stream.end(error, "latin1");
      return true;
    }
    streamReply(this.exchange, { statusCode: status, headers }, body);
    if (watch) body.on("data", watch);
    return new Promise((resolve) => {
      body.on("end", () => resolve(true));
      stream.on("close", () => resolve(false));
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

async function readError({ body, status }: ModelReply): Promise<string> {
  let text = "";
  for await (const chunk of body.setEncoding("latin1")) {
    text += chunk;
    if (text.length > LARGEST_ERROR_BYTES) throw new Error(`an error ${status} of over 1 MiB`);
  }
  return text;
}
