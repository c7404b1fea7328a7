// The run's meter with the real proxy and tunnel, and a provider on loopback.

import { expect, spyOn, test } from "bun:test";
import { setCapped } from "../../src/proxy/meter/cap.ts";
import { Budget } from "../../src/runs/budget.ts";
import { Gate } from "../../src/runs/meter/gate.ts";
import { watchRequests } from "../../src/sandbox/meter/requests.ts";
import type { ReadySandbox } from "../../src/sandbox/session/request.ts";
import { NO_NETWORK_NEEDS } from "../../src/tools/network.ts";
import type { TurnEvent } from "../../src/tools/turn.ts";
import { curl, openRoute, webServer } from "../proxy/fixture.ts";

const USAGE = { input_tokens: 100, output_tokens: 10 };
const reply = (model = "claude-sonnet-4-5") => Response.json({ model, usage: USAGE });

async function metered(budget: Budget, answer: Parameters<typeof webServer>[0] = () => reply(), pricing = {}) {
  const stack = new DisposableStack();
  const server = stack.use(webServer(answer));
  const modelServer = {
    origin: server.url,
    basePaths: [],
    keys: [],
    pricing: { providers: ["anthropic"], ...pricing },
  };
  const route = stack.use(await openRoute({ kind: "model", ...modelServer, onlyModelPaths: false }));
  await setCapped(route.folder, budget.allowance !== undefined);
  const sandbox = {
    store: route,
    record: { network: { mode: "open", hostPorts: [] } },
    app: { tools: { builtIns: [] } },
  };
  const ready = { sandbox, session: { needs: { ...NO_NETWORK_NEEDS, isMetered: true, modelServers: [modelServer] } } };
  const events: TurnEvent[] = [];
  const gate = new Gate(budget, (event) => events.push(event));
  const watch = stack.use(await watchRequests(ready as unknown as ReadySandbox, (request) => gate.observe(request)));
  const send = (fields = {}, path = "/v1/messages", options: RequestInit = {}) =>
    fetch(route.url + path, {
      method: "POST",
      body: JSON.stringify({ model: "claude-sonnet-4-5", max_tokens: 100, ...fields }),
      ...options,
    });
  return {
    server,
    route,
    events,
    watch,
    send,
    /** Its status and its text, once it has been charged. */
    async ask(...request: Parameters<typeof send>) {
      const response = await send(...request);
      const text = await response.text();
      await gate.settled();
      return `${response.status} ${text}`;
    },
    [Symbol.dispose]: () => stack.dispose(),
  };
}

async function until(condition: () => unknown) {
  while (!condition()) await Bun.sleep(5);
}

test("of many requests at once, only those up to the cap are sent", async () => {
  const budget = new Budget({ tokens: 300 }, []);
  using run = await metered(budget, () => Bun.sleep(50).then(() => reply()));
  const answers = await Promise.all(Array.from({ length: 30 }, () => run.ask()));
  expect([run.server.requests.length, budget.spent.tokens]).toEqual([3, 330]);
  expect(answers.filter((one) => /^400 .*has reached --max-tokens 300/.test(one))).toHaveLength(27);
  expect(run.events).toContainEqual({ kind: "capped" });
});

test("far from the cap, requests run side by side", async () => {
  const all = Promise.withResolvers<void>();
  using run = await metered(new Budget({ tokens: 10_000 }, []), async () => {
    if (run.server.requests.length === 5) all.resolve();
    return all.promise.then(() => reply());
  });
  for (const answer of await Promise.all(Array.from({ length: 5 }, () => run.ask()))) expect(answer).toStartWith("200");
});

test.each([
  { previous_response_id: "earlier" },
  { conversation: { id: "earlier" } },
  { cachedContent: "cachedContents/earlier" },
  { input: [{ content: [{ type: "input_file", file_id: "earlier" }] }] },
])("requests whose input is kept by the provider go one at a time: %j", async (fields) => {
  const large = () => Response.json({ usage: { ...USAGE, input_tokens: 100_000 } });
  using run = await metered(new Budget({ tokens: 50_000 }, []), () => Bun.sleep(100).then(large));
  await Promise.all(Array.from({ length: 10 }, () => run.ask(fields, "/v1/responses")));
  expect(run.server.requests).toHaveLength(1);
});

test("a body of countless values is not parsed, but a text that looks like one is", async () => {
  using run = await metered(new Budget({ tokens: 1e9 }, []));
  const countless = `{"a":[${"{},".repeat(1e6)}{}]}`;
  const packed = { body: Bun.gzipSync(countless), headers: { "content-encoding": "gzip" } };
  expect(await run.ask({}, "/v1/messages", packed)).toContain("too large");
  expect(await run.ask({ first: "\\", text: countless })).toStartWith("200");
});

test("a GET that could stand for a POST is refused under a cap", async () => {
  using run = await metered(new Budget({ tokens: 1000 }, []));
  const url = `${run.route.url}/v1/models`;
  for (const words of [["-d", "{}", url], ["-H", "X-HTTP-Method-Override: POST", url], [`${url}?_method=POST`]])
    expect(await curl("-X", "GET", ...words)).toContain("cannot count GET");
  expect(await curl(url)).toContain("usage");
});

test("a shared cap holds across sandboxes, within a request each", async () => {
  const shared = Budget.shared({ tokens: 500 });
  using one = await metered(new Budget({}, [], shared));
  using other = await metered(new Budget({ tokens: 5000 }, [], shared));
  const answers = await Promise.all(Array.from({ length: 20 }, (_, index) => (index % 2 ? one : other).ask()));
  expect(shared.spent.tokens).toBeWithin(500, 500 + 2 * 110);
  expect(answers.at(-1)).toContain("--max-total-tokens 500");
});

test("what cannot be counted is refused under a cap, and nothing passes once the run has ended", async () => {
  using run = await metered(new Budget({ cost: 1 }, []));
  for (const path of ["/v1/messages/batches", "/v1/images/generations", "/v1/batches%3F/messages"])
    expect(await run.ask({}, path)).toContain(`cannot count POST ${path}`);
  expect(await run.ask({ background: true }, "/v1/responses")).toContain("runs in the background");
  expect(await run.ask({}, "/v1/messages", { body: "model=any" })).toContain("is not JSON");
  expect(await run.ask({ model: "constructor" })).toContain("constructor has no known price");
  const upgrade = ["-H", "Upgrade: websocket", "-H", "Connection: Upgrade", "-H", "Sec-WebSocket-Key: a2V5"];
  expect(await curl("-i", ...upgrade, `${run.route.url}/v1/responses`)).toStartWith("HTTP/1.1 426");
  run.watch[Symbol.dispose]();
  expect(await run.ask()).toContain("has ended");
  expect(await run.ask({}, "/v1/messages/count_tokens")).toStartWith("200");
  expect(run.server.requests.map(({ line }) => line)).toEqual(["POST /v1/messages/count_tokens"]);

  await setCapped(run.route.folder, false);
  expect([await run.ask(), await run.ask({}, "/v1/batches")].join()).toMatch(/^200 .*,200 /);
});

test("a chat stream is made to give its usage, unless the server objects", async () => {
  const asked: unknown[] = [];
  using run = await metered(new Budget({ tokens: 1000 }, []), async (request) => {
    const [bytes, isPacked] = [await request.bytes(), request.headers.has("content-encoding")];
    const { model, stream_options } = JSON.parse(String(isPacked ? Bun.zstdDecompressSync(bytes) : Buffer.from(bytes)));
    asked.push(stream_options);
    return model === "strict" && stream_options ? new Response("Unknown: stream_options", { status: 422 }) : reply();
  });
  const body = Bun.zstdCompressSync(JSON.stringify({ stream: true, stream_options: { include_usage: false } }));
  await run.ask({}, "/v1/chat/completions", { body, headers: { "content-encoding": "zstd" } });
  expect(await run.ask({ model: "strict", stream: true }, "/v1/chat/completions")).toStartWith("200");
  expect(asked).toEqual([{ include_usage: true }, { include_usage: true }, undefined]);
});

test("a compressed reply is counted", async () => {
  const budget = new Budget({}, []);
  const body = Bun.gzipSync(JSON.stringify({ usage: USAGE }));
  using run = await metered(budget, () => new Response(body, { headers: { "content-encoding": "gzip" } }));
  expect([await run.ask(), budget.spent.tokens]).toEqual([`200 ${JSON.stringify({ usage: USAGE })}`, 110]);
});

test.each(["the client", "the end of the run"])("a stream that %s cuts is charged an estimate", async (who) => {
  const budget = new Budget({ tokens: 10_000 }, []);
  const first = `data: {"delta":"${"x".repeat(3000)}"}\n\n`;
  using run = await metered(budget, () => new Response(new ReadableStream({ start: (out) => out.enqueue(first) })));
  const client = new AbortController();
  const response = await run.send({ stream: true }, "/v1/responses", { signal: client.signal });
  // It arrives although its reply never ends.
  await response.body?.getReader().read();
  await until(() => run.events.length > 1);
  if (who === "the client") client.abort();
  else run.watch[Symbol.dispose]();
  await until(() => budget.spent.tokens);
  expect(budget.spent.tokens).toBeWithin(1001, 1100);
  expect(run.events.at(-1)).toMatchObject({ message: expect.stringContaining("estimated") });
});

test("a request that is no stream is charged in full although its client has left", async () => {
  const budget = new Budget({ tokens: 10_000 }, []);
  const client = new AbortController();
  using run = await metered(budget, async () => {
    client.abort();
    await Bun.sleep(200);
    return reply();
  });
  await run.send({}, "/v1/messages", { signal: client.signal }).catch(() => {});
  await until(() => budget.spent.tokens);
  expect(budget.spent.tokens).toBe(110);
});

test.each([false, true])("an unanswered request whose client has left gives way (stream: %p)", async (stream) => {
  const budget = new Budget({ tokens: 1000 }, []);
  const client = new AbortController();
  using run = await metered(budget, () => {
    if (client.signal.aborted) return reply();
    client.abort();
    return new Promise(() => {});
  });
  const later = setTimeout;
  const hurried = (act: () => void, ms = 0, ...rest: []) => later(act, ms === 60_000 ? 50 : ms, ...rest);
  using _clock = spyOn(globalThis, "setTimeout").mockImplementation(hurried as typeof setTimeout);
  await run.send({ stream, max_tokens: 1000 }, "/v1/messages", { signal: client.signal }).catch(() => {});
  // The provider stops a stream, but may have written all of the other.
  expect(await run.ask()).toMatch(stream ? /^200/ : /has reached --max-tokens/);
});

test("a request that is unanswered when the run ends is charged for its time", async () => {
  const budget = new Budget({ tokens: 10_000 }, []);
  using run = await metered(budget, () => new Promise(() => {}));
  const sent = run.send().catch(() => {});
  await until(() => run.server.requests.length);
  await Bun.sleep(400);
  run.watch[Symbol.dispose]();
  await sent;
  // 16 of them are input.
  expect(budget.spent.tokens).toBeWithin(36, 117);
});

test("a rejected request costs nothing, and is told with its wait", async () => {
  const budget = new Budget({}, []);
  using run = await metered(budget, () => new Response("Slow", { status: 429, headers: { "retry-after": "7" } }));
  expect([await run.ask(), budget.spent.tokens]).toEqual(["429 Slow", null]);
  expect(run.events.at(-1)).toEqual({ kind: "rejected", status: 429, retryAfterMs: 7000 });
});

test.each([
  ["the catalogue", {}, {}, "claude-sonnet-4-5", 0.00045],
  ["a dated name", {}, { model: "claude-sonnet-4-5-20990101" }, "other", 0.00045],
  ["the dearer model that answered", {}, { model: "claude-haiku-4-5" }, "claude-opus-4-8", 0.00075],
  ["faster service", {}, { model: "claude-opus-4-8", speed: "fast" }, "claude-opus-4-8", 0.0015],
  ["the user's own", { prices: { "claude-sonnet-4-5": { input: 0, output: 1000 } } }, {}, "other", 0.01],
  ["nothing known", { providers: [] }, {}, "other", null],
])("a price by %s", async (_name, pricing, fields, answering, cost) => {
  const budget = new Budget({}, []);
  using run = await metered(budget, () => reply(answering), pricing);
  await run.ask(fields);
  expect(budget.spent).toEqual({ tokens: 110, cost });
});
