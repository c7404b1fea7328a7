import { expect, test } from "bun:test";
import { parseEvents } from "../../src/adapters/opencode/run/events.ts";
import { Meter } from "../../src/adapters/opencode/run/meter/meter.ts";
import { clipWords } from "../../src/handoff/clip.ts";
import { Budget } from "../../src/runs/budget.ts";
import { askAgent } from "../../src/runs/turn.ts";
import { redacting } from "../../src/sandbox/redact.ts";
import { lastWords } from "../../src/support/cut.ts";
import { Events } from "../../src/support/events.ts";
import { fingerprintsOf } from "../../src/support/fingerprints.ts";

const KEY = `sk-${"Z".repeat(105)}`;
const sandbox = { record: { fingerprints: fingerprintsOf([KEY]) } };

/** All that a run prints or keeps of these events. */
async function hear(events: object[]) {
  const said: string[] = [];
  const session = { signal: new AbortController().signal, turn: () => events, supervise: (running) => running };
  const heard = redacting(new Events(({ message }) => said.push(message)), sandbox);
  const context = { session, events: heard, sandbox, budget: new Budget({}, []) };
  const { rawOutput, ending } = await askAgent(context, { prompt: "", files: [] });
  return [...said, rawOutput, JSON.stringify(ending)].join("\n");
}

test("a long command is shortened only after its key is taken out", async () => {
  const state = { status: "error", input: { command: `curl -H 'key: ${KEY}' ${"x".repeat(200)}` } };
  const heard = await hear(parseEvents(JSON.stringify({ type: "tool_use", part: { tool: "bash", state } })));
  expect(heard).toMatch(/^> bash curl -H 'key: \[credential\]' x{60,90} \(failed\)$/m);
});

test.each([
  ["the host's", "a ".repeat(225)],
  ["the meter's", " ".repeat(1950)],
])("a provider's complaint with a key across %s cut shows none of it", async (_, padding) => {
  const readings: object[] = [];
  new Meter((reading) => readings.push(reading), undefined).noteRetry(`${padding}${KEY}`, Date.now() + 1e6);
  const heard = await hear(readings);
  expect(heard).toContain("The provider failed");
  expect(heard).not.toContain("ZZ");
});

test("neither the end of a tool's output nor a colour code lets a key through", async () => {
  const heard = await hear([
    { kind: "raw", output: `${KEY}${"\n".repeat(99_950)}` },
    { kind: "notice", message: `${KEY.slice(0, 9)}\u001b[0m${KEY.slice(9)}` },
  ]);
  expect(heard.match(/ZZ|\[credential\]/g)).toEqual(Array(3).fill("[credential]"));
});

test("where the keys are not known, a cut keeps a key whole or not at all", () => {
  const text = `Use the key ${KEY} for this`;
  for (let length = 1; length <= 140; length++) {
    for (const cut of [clipWords(text, length), lastWords(text, length)]) {
      expect(cut.length).toBeWithin(1, length + 1);
      expect(cut.replace(KEY, "")).not.toContain("Z");
    }
  }
});
