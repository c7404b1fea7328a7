// What the proxy and the meter of a run say to each other: lines of JSON, on one connection for each model request.
// The run's process keeps the count, so a proxy that is killed loses nothing, and several proxies can share a cap.
import type { Socket } from "node:net";
import * as v from "valibot";

const Amount = v.pipe(v.number(), v.finite(), v.minValue(0));

/** No token is in two of these. */
const Counts = v.object({
  input: Amount,
  cacheRead: Amount,
  cacheWrite: Amount,
  /** Kept for an hour, at a higher price. */
  longCacheWrite: Amount,
  output: Amount,
});

const Ask = v.object({
  kind: v.literal("ask"),
  origin: v.string(),
  model: v.string(),
  /** It asks for faster service, at a higher price. */
  isFast: v.boolean(),
  estimatedInput: Amount,
  /** It names input that is not in its body, such as an earlier response or a file, which may be of any size. */
  hasUnseenInput: v.boolean(),
  mostOutput: Amount,
});

/** All that the request has used so far. The last one is charged. */
const Reading = v.object({
  kind: v.literal("reading"),
  counts: Counts,
  isEstimate: v.boolean(),
  /** The model may still be writing. */
  isUnfinished: v.boolean(),
  /** These two are the reply's own words. */
  model: v.optional(v.string()),
  cost: v.optional(Amount),
});

/** The provider did no work. */
const Rejected = v.object({ kind: v.literal("rejected"), status: v.number(), retryAfterMs: v.optional(Amount) });

export const ProxyMessage = v.variant("kind", [Ask, Reading, Rejected]);
export const Answer = v.object({ refusal: v.optional(v.string()) });

export type Counts = v.InferOutput<typeof Counts>;
export type Ask = v.InferOutput<typeof Ask>;
export type Reading = v.InferOutput<typeof Reading>;
export type Rejected = v.InferOutput<typeof Rejected>;
export type ProxyMessage = v.InferOutput<typeof ProxyMessage>;
export type Answer = v.InferOutput<typeof Answer>;

export const NO_COUNTS: Counts = { input: 0, cacheRead: 0, cacheWrite: 0, longCacheWrite: 0, output: 0 };

export function sendLine(socket: Socket, message: ProxyMessage | Answer): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** A line that is not understood ends the connection. */
export function onLines<T>(socket: Socket, schema: v.GenericSchema<unknown, T>, handle: (message: T) => void): void {
  const Line = v.pipe(v.string(), v.parseJson(), schema);
  let unfinished = "";
  socket.on("error", () => socket.destroy());
  socket.setEncoding("utf8").on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const parsed = v.safeParse(Line, line);
      if (!parsed.success) return void socket.destroy();
      handle(parsed.output);
    }
  });
}
