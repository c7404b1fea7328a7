import { expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { findConversation, masking, readTranscript } from "../../../src/adapters/agent/conversations.ts";
import { TurnOutput } from "../../../src/adapters/agent/turn.ts";
import { CLAUDE } from "../../../src/adapters/claude/agent.ts";
import { CODEX } from "../../../src/adapters/codex/agent.ts";
import { GEMINI } from "../../../src/adapters/gemini/agent.ts";
import { fingerprintsOf } from "../../../src/support/fingerprints.ts";
import { start } from "../../../src/support/process.ts";
import { UntrustedRunner } from "../../../src/support/runner.ts";
import { User, writeFiles } from "../../helpers/user.ts";

const ID = "01a2b7a2-d6d3-7412-9ffc-c362c663978c";
const SINCE = new Date("2020-01-02");
const lines = (...rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

class Home extends UntrustedRunner {
  constructor(private readonly HOME: string) {
    super();
  }
  start(argv, options) {
    return start(argv, { ...options, env: { HOME: this.HOME } });
  }
  failure(_, { stderr }) {
    return new Error(stderr);
  }
}

const asked = (content: string, extra = {}) => ({
  type: "user",
  sessionId: ID,
  timestamp: "2020-01-03",
  message: { content },
  ...extra,
});

test("a credential is masked wherever the stream is cut, and no other byte changes", async () => {
  const secrets = ["real-secret", "real-secret-longer"];
  const parts = fc.array(fc.constantFrom(...secrets, "real-", " ", "ü\n"));
  const property = fc.asyncProperty(parts, fc.integer({ min: 1, max: 30 }), async (words, size) => {
    const bytes = Buffer.from(words.join(""));
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
      bytes.subarray(n * size, (n + 1) * size),
    );
    const masked = await new Response(ReadableStream.from(chunks).pipeThrough(masking(fingerprintsOf(secrets)))).text();
    expect(masked).toBe(words.map((word) => (secrets.includes(word) ? "*".repeat(word.length) : word)).join(""));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a transcript has what is finished since the session began, and counts a reply in several rows once", async () => {
  using user = new User();
  const replied = (block, output_tokens) => ({
    type: "assistant",
    timestamp: "2020-01-04",
    message: { id: "one", model: "m", content: [block], usage: { input_tokens: 100, output_tokens } },
  });
  const rows = lines(
    asked("Earlier", { timestamp: "2020-01-01" }),
    asked("<command-name>/model</command-name>"),
    asked("Now"),
    replied({ type: "text", text: "Looking" }, 1),
    replied({ type: "tool_use", id: "a", name: "Bash", input: { command: "sleep 99" } }, 10),
    { type: "ai-title", aiTitle: "A title" },
  );
  writeFiles(user.home, {
    [`.claude/projects/p/${ID}.jsonl`]: `${rows}{"type":"user","message":{"content":"Half a li`,
    [`.claude/projects/p/${ID}/subagents/a.jsonl`]: lines(asked("For a sub-agent")),
  });
  expect(await readTranscript(new Home(user.home), CLAUDE.conversations, SINCE)).toEqual({
    title: "A title",
    entries: [
      { kind: "prompt", text: "Now" },
      { kind: "text", text: "Looking" },
      { kind: "usage", tokens: 101, cost: null },
      { kind: "usage", tokens: 9, cost: null },
    ],
  });
});

test("Codex's title is the latest that its index has for a conversation of this session", async () => {
  using user = new User();
  const titleNow = async () => (await readTranscript(new Home(user.home), CODEX.conversations, SINCE)).title;
  writeFiles(user.home, { [`.codex/sessions/1/rollout-${ID}.jsonl`]: "" });
  expect(await titleNow()).toBeUndefined();
  const named = (id, thread_name) => ({ id, thread_name });
  writeFiles(user.home, { ".codex/session_index.jsonl": lines(named(ID, "A"), named(ID, "B"), named("other", "C")) });
  expect(await titleNow()).toBe("B");
});

test("a transcript is bounded in entries and in text", async () => {
  using user = new User();
  const countOf = async (text: string, count: number) => {
    writeFiles(user.home, { [`.claude/projects/p/${ID}.jsonl`]: lines(asked(text)).repeat(count) });
    return (await readTranscript(new Home(user.home), CLAUDE.conversations, SINCE)).entries.length;
  };
  expect(await countOf("x", 20_001)).toBe(20_000);
  expect(await countOf("x".repeat(1024 ** 2), 18)).toBe(16);
});

test("the conversation to resume is the latest that is the user's, was used, and has a proper id", async () => {
  using user = new User();
  const prompt = {
    type: "event_msg",
    payload: { type: "item_completed", item: { type: "UserMessage", content: "Hi" } },
  };
  const begun = (id, source = "cli") => ({ type: "session_meta", payload: { id, source } });
  const find = (since) => findConversation(new Home(user.home), CODEX.conversations, since);
  expect(await find(SINCE)).toBeUndefined();
  const other = ID.replace("01", "ff");
  writeFiles(join(user.home, ".codex/sessions/1"), {
    "rollout-a.jsonl": lines(begun(ID), prompt),
    "rollout-b.jsonl": lines(begun(other, { subagent: "review" }), begun(other), prompt),
    "rollout-c.jsonl": lines(begun(other)),
    "rollout-d.jsonl": lines(begun("--help"), prompt),
  });
  utimesSync(join(user.home, ".codex/sessions/1/rollout-a.jsonl"), SINCE, SINCE);
  expect(await find(SINCE)).toBe(ID);
  expect(await find(new Date("2020-02-01"))).toBeUndefined();
});

function eventsOf(agent, stdout: object[], stderr: string[], code: number) {
  const output = new TurnOutput(agent.outputReader());
  return [
    ...stderr.flatMap((line) => output.readStderr(line)),
    ...stdout.flatMap((row) => [...output.readStdout(JSON.stringify(row))]),
    ...output.ending(code),
  ].filter(({ kind }) => kind !== "activity");
}

test("a failing provider is reported while the agent tries again", () => {
  const claude = {
    type: "system",
    subtype: "api_retry",
    session_id: ID,
    error_status: 429,
    error: "rate_limit",
    retry_delay_ms: 500,
  };
  expect(eventsOf(CLAUDE, [claude], [], 0)[0]).toEqual({ kind: "retry", message: "429 rate_limit", delayMs: 500 });
  const message = "Reconnecting... 1/5 (unexpected status 401)";
  expect(eventsOf(CODEX, [{ type: "error", message }], [], 0)[0]).toEqual({ kind: "retry", message });
  const gemini = [
    "Attempt 1 failed with status 500. Retrying with backoff... _ApiError",
    "Attempt 2 failed: Slow down. Retrying after 900ms...",
  ];
  expect(eventsOf(GEMINI, [], gemini, 0).slice(0, 2)).toEqual([
    { kind: "retry", message: "status 500" },
    { kind: "retry", message: "Slow down", delayMs: 900 },
  ]);
});

test("stderr is shown only when nothing else explains a failure", () => {
  expect(eventsOf(CODEX, [], ["A banner"], 0)).toEqual([{ kind: "exit", code: 0 }]);
  expect(eventsOf(CODEX, [{ type: "thread.started", thread_id: "--help" }], ["Unknown flag"], 2)).toEqual([
    { kind: "error", message: "Unknown flag" },
    { kind: "exit", code: 2 },
  ]);
});

test("Gemini CLI's pieces make one text", () => {
  const piece = (content) => ({ type: "message", role: "assistant", content });
  const rows = [piece("Hel"), piece("lo"), { type: "result", status: "success" }];
  expect(eventsOf(GEMINI, rows, [], 0)[0]).toEqual({ kind: "text", text: "Hello" });
});

test("no row makes a reader throw", () => {
  const types =
    "user assistant system result stream_event item.completed turn.failed event_msg session_meta message gemini";
  const value = fc.jsonValue({ maxDepth: 2 });
  const fields = Object.fromEntries(
    "id message item payload content error event toolCalls".split(" ").map((key) => [key, value]),
  );
  const row = fc.record({ type: fc.constantFrom(...types.split(" ")), ...fields }, { requiredKeys: ["type"] });
  const readers = [CLAUDE, CODEX, GEMINI].flatMap((agent) => [
    agent.outputReader().readRow,
    agent.conversations.reader(),
  ]);
  const property = fc.property(fc.oneof(row, value), (one) => readers.every((read) => Array.isArray(read(one))));
  fc.assert(property, { seed: 1, numRuns: 300 });
});
