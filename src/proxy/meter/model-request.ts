// A request for a model's work, read whole so that it can be priced before it is sent.

import type { IncomingHttpHeaders } from "node:http";
import zlib from "node:zlib";
import * as v from "valibot";
import type { Ask } from "./protocol.ts";
import { BYTES_PER_TOKEN } from "./tally.ts";

export interface ModelRequest {
  readonly ask: Ask;
  /** As it came. */
  readonly body: Buffer;
  readonly isStream: boolean;
  /** Why its reply would not show what it spends. */
  readonly blindSpot?: string;
  /** For a chat stream that has not asked for its usage: a body that does. */
  readonly bodyWithUsage?: () => Buffer;
}

const LARGEST_UNPACKED = 64 * 1024 ** 2;
const USUAL_MOST_OUTPUT = 32_000;
const LONGEST_MODEL_NAME = 200;
/** A picture costs about as much as this much text, however long its base64 is. */
const PICTURE_BYTES = 5000;
const BASE64 = /^(data:[^,]{1,100},)?[\w+/=-]{1000}/;
const MODEL_IN_PATH = /\/models\/([^:]+):\w+$/;
const CODINGS = new Map(
  Object.entries({
    gzip: { unpack: zlib.gunzipSync, pack: zlib.gzipSync },
    deflate: { unpack: zlib.inflateSync, pack: zlib.deflateSync },
    zstd: { unpack: zlib.zstdDecompressSync, pack: zlib.zstdCompressSync },
  }),
);

const lenient = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);
const Limit = lenient(v.pipe(v.number(), v.finite(), v.minValue(1)));
const Fields = v.object({
  model: lenient(v.string()),
  stream: v.optional(v.unknown()),
  stream_options: lenient(v.looseObject({ include_usage: v.optional(v.unknown()) })),
  background: v.optional(v.unknown()),
  service_tier: lenient(v.string()),
  speed: lenient(v.string()),
  n: Limit,
  max_tokens: Limit,
  max_completion_tokens: Limit,
  max_output_tokens: Limit,
  generationConfig: lenient(v.object({ maxOutputTokens: Limit })),
});
type Fields = v.InferOutput<typeof Fields>;

/** Only `body` is kept, since what is unpacked from it may be a thousand times as large. */
export function describeRequest(url: URL, headers: IncomingHttpHeaders, body: Buffer): ModelRequest {
  const encoding = headers["content-encoding"] ?? "";
  const { json, inputBytes } = parseBody(body, encoding);
  const fields = v.parse(Fields, json ?? {});
  const lacksUsage =
    url.pathname.endsWith("/completions") && fields.stream && fields.stream_options?.include_usage !== true;
  const inBackground = fields.background ? "it runs in the background" : undefined;
  return {
    ask: askFor(url, fields, inputBytes),
    body,
    isStream: fields.stream === true || url.pathname.endsWith(":streamGenerateContent"),
    blindSpot: json ? inBackground : "its body is not JSON",
    bodyWithUsage: lacksUsage ? () => askingForUsage(body, encoding) : undefined,
  };
}

function askingForUsage(body: Buffer, encoding: string): Buffer {
  const { json } = parseBody(body, encoding);
  const options = { ...v.parse(Fields, json).stream_options, include_usage: true };
  const text = Buffer.from(JSON.stringify({ ...json, stream_options: options }));
  return CODINGS.get(encoding)?.pack(text) ?? text;
}

function parseBody(body: Buffer, encoding: string): { json?: object; inputBytes: number } {
  try {
    const text = CODINGS.get(encoding)?.unpack(body, { maxOutputLength: LARGEST_UNPACKED }) ?? body;
    let inputBytes = text.length;
    const json: unknown = JSON.parse(text.toString(), (key, value) => {
      const isPicture = /^(data|url|image_url)$/.test(key) && typeof value === "string" && BASE64.test(value);
      if (isPicture) inputBytes -= Math.max(0, value.length - PICTURE_BYTES);
      return value;
    });
    return { json: typeof json === "object" && json && !Array.isArray(json) ? json : undefined, inputBytes };
  } catch {
    return { inputBytes: body.length };
  }
}

function askFor({ origin, pathname }: URL, fields: Fields, inputBytes: number): Ask {
  const { max_completion_tokens, max_output_tokens, max_tokens, generationConfig, n = 1 } = fields;
  const limit = max_completion_tokens ?? max_output_tokens ?? max_tokens ?? generationConfig?.maxOutputTokens;
  return {
    kind: "ask",
    origin,
    model: (MODEL_IN_PATH.exec(pathname)?.[1] ?? fields.model ?? "").slice(0, LONGEST_MODEL_NAME),
    isFast: [fields.service_tier, fields.speed].some((tier) => tier === "priority" || tier === "fast"),
    estimatedInput: Math.max(1, Math.ceil(inputBytes / BYTES_PER_TOKEN)),
    mostOutput: Math.min((limit ?? USUAL_MOST_OUTPUT) * n, Number.MAX_SAFE_INTEGER),
  };
}
