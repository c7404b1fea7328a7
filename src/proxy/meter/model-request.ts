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
/** Each costs some hundred bytes once it is parsed. A conversation of a million tokens has far fewer. */
const MOST_VALUES = 250_000;
const [QUOTE, BACKSLASH, ...BEFORE_VALUE] = Buffer.from('"\\,[{');
const USUAL_MOST_OUTPUT = 32_000;
const LONGEST_MODEL_NAME = 200;
/** A picture costs about as much as this much text, however long its base64 is. */
const PICTURE_BYTES = 5000;
const BASE64 = /^(data:[^,]{1,100},)?[\w+/=-]{1000}/;
const REFERENCE = /^(previous_response_id|cached_?content|file_?(id|ur[il]))$/i;
const REFERRING_TYPE = /^(item_reference|url)$/;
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
  conversation: v.optional(v.unknown()),
  prompt: lenient(v.object({ id: v.string() })),
  service_tier: lenient(v.string()),
  speed: lenient(v.string()),
  n: Limit,
  max_tokens: Limit,
  max_completion_tokens: Limit,
  max_output_tokens: Limit,
  generationConfig: lenient(v.object({ maxOutputTokens: Limit })),
});
type Fields = v.InferOutput<typeof Fields>;

interface ParsedBody {
  readonly json?: object;
  readonly inputBytes: number;
  /** To input that the provider keeps or fetches. */
  readonly hasReference?: boolean;
}

/** Only `body` is kept, since what is unpacked from it may be a thousand times as large. */
export function describeRequest(url: URL, headers: IncomingHttpHeaders, body: Buffer): ModelRequest {
  const encoding = headers["content-encoding"] ?? "";
  const parsed = parseBody(body, encoding);
  const { json } = parsed;
  const fields = v.parse(Fields, json ?? {});
  const lacksUsage =
    url.pathname.endsWith("/completions") && fields.stream && fields.stream_options?.include_usage !== true;
  const inBackground = fields.background ? "it runs in the background" : undefined;
  return {
    ask: askFor(url, fields, parsed),
    body,
    isStream: fields.stream === true || url.pathname.endsWith(":streamGenerateContent"),
    blindSpot: json ? inBackground : "its body is not JSON, or is too large",
    bodyWithUsage: lacksUsage ? () => askingForUsage(body, encoding) : undefined,
  };
}

function askingForUsage(body: Buffer, encoding: string): Buffer {
  const { json } = parseBody(body, encoding);
  const options = { ...v.parse(Fields, json).stream_options, include_usage: true };
  const text = Buffer.from(JSON.stringify({ ...json, stream_options: options }));
  return CODINGS.get(encoding)?.pack(text) ?? text;
}

function parseBody(body: Buffer, encoding: string): ParsedBody {
  try {
    const text = CODINGS.get(encoding)?.unpack(body, { maxOutputLength: LARGEST_UNPACKED }) ?? body;
    let inputBytes = text.length;
    if (hasTooManyValues(text)) return { inputBytes };
    let hasReference = false;
    const json: unknown = JSON.parse(text.toString(), (key, value) => {
      if (typeof value !== "string") return value;
      hasReference ||= key === "type" ? REFERRING_TYPE.test(value) : REFERENCE.test(key);
      const isPicture = /^(data|url|image_url)$/.test(key) && BASE64.test(value);
      if (isPicture) inputBytes -= Math.max(0, value.length - PICTURE_BYTES);
      return value;
    });
    return json && typeof json === "object" && !Array.isArray(json)
      ? { json, inputBytes, hasReference }
      : { inputBytes };
  } catch {
    return { inputBytes: body.length };
  }
}

/** The scanner for replies will not do here: it is lenient, and a request must be read as its server reads it. */
function hasTooManyValues(text: Buffer): boolean {
  let values = 0;
  let isInString = false;
  for (let at = 0; at < text.length && values <= MOST_VALUES; at++) {
    const byte = text[at] ?? 0;
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isInString = !isInString;
    else if (!isInString && BEFORE_VALUE.includes(byte)) values++;
  }
  return values > MOST_VALUES;
}

function askFor({ origin, pathname }: URL, fields: Fields, { inputBytes, hasReference }: ParsedBody): Ask {
  const { max_completion_tokens, max_output_tokens, max_tokens, generationConfig, n = 1 } = fields;
  const limit = max_completion_tokens ?? max_output_tokens ?? max_tokens ?? generationConfig?.maxOutputTokens;
  return {
    kind: "ask",
    origin,
    model: (MODEL_IN_PATH.exec(pathname)?.[1] ?? fields.model ?? "").slice(0, LONGEST_MODEL_NAME),
    isFast: [fields.service_tier, fields.speed].some((tier) => tier === "priority" || tier === "fast"),
    estimatedInput: Math.max(1, Math.ceil(inputBytes / BYTES_PER_TOKEN)),
    hasUnseenInput: Boolean(hasReference || fields.conversation || fields.prompt),
    mostOutput: Math.min((limit ?? USUAL_MOST_OUTPUT) * n, Number.MAX_SAFE_INTEGER),
  };
}
