import { expect, test } from "bun:test";
import fc from "fast-check";
import { JsonScanner } from "../../src/proxy/meter/json-scanner.ts";
import { NO_COUNTS } from "../../src/proxy/meter/protocol.ts";
import { Tally } from "../../src/proxy/meter/tally.ts";

const events = (...all: object[]) => all.map((one) => `event: x\ndata: ${JSON.stringify(one)}\n\n`).join("");
const USED = { ...NO_COUNTS, input: 100, cacheRead: 20, output: 10 };
const START = { message: { model: "m", usage: { input_tokens: 100, cache_read_input_tokens: 20, output_tokens: 1 } } };
const GEMINI = { promptTokenCount: 120, cachedContentTokenCount: 20, candidatesTokenCount: 4, thoughtsTokenCount: 6 };
const CHAT = { prompt_tokens: 120, prompt_tokens_details: { cached_tokens: 20 }, completion_tokens: 10 };
const RESPONSES = { input_tokens: 120, input_tokens_details: { cached_tokens: 20 }, output_tokens: 10 };

function read(reply: string, unfinishedMs?: number) {
  const tally = new Tally({ estimatedInput: 77, mostOutput: 1000 });
  for (const byte of Buffer.from(reply)) tally.write(Buffer.from([byte]));
  return tally.reading(unfinishedMs);
}

test.each([
  ["Anthropic", events(START, { delta: { text: "Hi" } }, { usage: { input_tokens: 0, output_tokens: 10 } })],
  ["Responses", events({ delta: "Hi" }, { response: { model: "m", output: [{ text: "Hi" }], usage: RESPONSES } })],
  ["chat", `: a "comment {\n\n${events({ model: "m", usage: null }, { usage: CHAT })}data: [DONE]\n\n`],
  ["a gateway's chat", events({ model: "m", usage: { ...CHAT, cache_read_input_tokens: 20 } })],
  ["reasoning in the total alone", events({ model: "m", usage: { ...CHAT, completion_tokens: 2, total_tokens: 130 } })],
  ["Gemini", events({ usageMetadata: { promptTokenCount: 120 } }, { usageMetadata: GEMINI, modelVersion: "m" })],
  ["Gemini's plain list", JSON.stringify([{ text: "Hi" }, { usageMetadata: GEMINI, modelVersion: "m" }], null, 2)],
  ["a call with a `usage`", JSON.stringify({ model: "m", usage: CHAT, input: { usage: { prompt_tokens: 999 } } })],
])("%s is counted exactly", (_name, reply) => {
  expect(read(reply)).toMatchObject({ counts: USED, isEstimate: false, model: "m" });
  // A client may hang up as soon as it has the last event.
  expect(read(reply, 60_000)).toMatchObject({ counts: USED, isEstimate: false });
});

test("Ollama's own figures and Anthropic's two kinds of cache are counted", () => {
  expect(read('{"response":"Hi"}\n{"prompt_eval_count":5,"eval_count":2}\n').counts).toMatchObject({
    input: 5,
    output: 2,
  });
  const usage = { input_tokens: 1, cache_creation_input_tokens: 30, cache_creation: { ephemeral_1h_input_tokens: 10 } };
  expect(read(JSON.stringify({ usage })).counts).toMatchObject({ input: 1, cacheWrite: 20, longCacheWrite: 10 });
});

test("Anthropic's iterations are added up, since its own total leaves compaction out", () => {
  const last = { input_tokens: 23, output_tokens: 10 };
  const usage = { ...last, iterations: [{ input_tokens: 180, cache_read_input_tokens: 7, output_tokens: 35 }, last] };
  expect(read(events({ usage }, { usage })).counts).toMatchObject({ input: 203, cacheRead: 7, output: 45 });
});

test.each([
  ["no usage", events({ choices: [{ delta: { content: "x".repeat(300) } }] }), undefined, 77, 100],
  ["a usage of zero", events({ text: "abc", usage: { prompt_tokens: 0, completion_tokens: 0 } }), undefined, 77, 1],
  ["no JSON", "x".repeat(30), undefined, 77, 10],
  ["a cut in the text", events(START, { delta: { text: "x".repeat(300) } }), 0, 100, 101],
  ["a cut in unseen thought", events(START), 4000, 100, 200],
  ["a cut before any reply", "", 3600_000, 77, 1000],
])("a reply with %s is estimated", (_name, reply, unfinishedMs, input, output) => {
  expect(read(reply, unfinishedMs)).toMatchObject({ counts: { input, output }, isEstimate: true });
});

test("the scanner finds what JSON.parse finds, however the bytes are cut", () => {
  const written = (text: string) => Buffer.from(JSON.stringify(text).slice(1, -1)).toString("latin1");
  const leaves = (value: unknown, path: string): unknown[] => {
    if (typeof value === "string") return [[path, written(value).slice(0, 200), written(value).length]];
    if (typeof value === "number") return [[path, value + 0]];
    if (Array.isArray(value)) return value.flatMap((item) => leaves(item, path));
    const inner = (key: string) => (path ? `${path}.` : "") + written(key).slice(0, 200);
    return Object.entries(value ?? {}).flatMap(([key, item]) => leaves(item, inner(key)));
  };
  const text = fc.string({ unit: fc.constantFrom(...'a"\\\n{é😀'), maxLength: 150, size: "max" });
  const document = fc.record({ value: fc.jsonValue(), text }).map((one) => JSON.parse(JSON.stringify(one)));
  const property = fc.property(fc.array(document), fc.integer({ min: 1, max: 40 }), (documents, size) => {
    const found: unknown[] = [];
    const note = (...leaf: unknown[]) => void found.push(leaf);
    const scanner = new JsonScanner({ string: note, number: note, documentEnd: note });
    const bytes = Buffer.from(events(...documents));
    for (let at = 0; at < bytes.length; at += size) scanner.write(bytes.subarray(at, at + size));
    expect(found).toEqual(documents.flatMap((one) => [...leaves(one, ""), []]));
  });
  fc.assert(property, { seed: 18, numRuns: 200 });
});
