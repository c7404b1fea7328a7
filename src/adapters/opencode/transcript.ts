// What a TUI session has said and done, from OpenCode's database.

import * as v from "valibot";
import { parseJson } from "../../support/json.ts";
import type { Runner } from "../../support/runner.ts";
import { atMost } from "../../support/streams.ts";
import type { Transcript } from "../../tools/turn.ts";
import { askHelper } from "./helper/host.ts";
import { actionOf, ToolCall } from "./run/events.ts";

const MOST_BYTES = 32 * 1024 ** 2;
const Count = v.fallback(v.pipe(v.number(), v.finite(), v.minValue(0)), 0);
const Part = v.variant("type", [
  v.object({ type: v.picklist(["prompt", "text"]), text: v.string() }),
  v.object({ type: v.literal("tool"), ...ToolCall.entries }),
  v.object({
    type: v.literal("step-finish"),
    cost: Count,
    tokens: v.object({ input: Count, output: Count, reasoning: Count, cache: v.object({ read: Count, write: Count }) }),
  }),
]);
const Parts = v.array(v.fallback(v.nullable(Part), null));
/** What it calls a conversation until a model has found a title, and what we call those of runs. */
const NO_TITLE = /^(New session|patchlab run$)/;

export async function readTranscript(container: Runner, since: Date): Promise<Transcript> {
  let parts = "";
  const reply = await askHelper(container, { task: "transcript", sinceMs: since.getTime() }, async (output) => {
    parts = await new Response(atMost(output, MOST_BYTES, "The transcript")).text();
  });
  const title = parseJson(v.nullable(v.string()), reply, "The container's reply");
  return {
    title: title && !NO_TITLE.test(title) ? title : undefined,
    entries: parseJson(Parts, parts || "[]", "The transcript").flatMap((part) => (part ? entryOf(part) : [])),
  };
}

function entryOf(part: v.InferOutput<typeof Part>): Transcript["entries"][number] {
  if (part.type === "tool") return actionOf(part);
  if (part.type !== "step-finish") return { kind: part.type, text: part.text };
  const { input, output, reasoning, cache } = part.tokens;
  const tokens = input + output + reasoning + cache.read + cache.write;
  // It gives 0 for a model that it has no price for.
  return { kind: "usage", tokens, cost: part.cost || (tokens > 0 ? null : 0) };
}
