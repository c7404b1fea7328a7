import { expect, test } from "bun:test";
import type { ModelNotices } from "../../../src/adapters/opencode/models/notices.ts";
import { READING_MARK } from "../../../src/adapters/opencode/run/meter/protocol.ts";
import { TurnOutput } from "../../../src/adapters/opencode/run/turn-output.ts";

const TEXT = JSON.stringify({ type: "text", part: { text: "Done" } });
const ERROR = JSON.stringify({ type: "error", error: { message: "Unexpected error" } });
const newOutput = () => new TurnOutput({} as ModelNotices, false);

test("work without a reading from the meter is unmetered", () => {
  const output = newOutput();
  expect(output.isUnmetered).toBe(false);
  expect([...output.readStdout(TEXT)]).toEqual([{ kind: "text", text: "Done" }]);
  expect(output.isUnmetered).toBe(true);
  expect(output.readStderr(`${READING_MARK}{"kind":"starting"}`)).toEqual([{ kind: "starting" }]);
  expect(output.isUnmetered).toBe(false);
});

test("errors wait for the end, where they take the place of stderr", () => {
  const output = newOutput();
  output.readStderr("Some message");
  expect(output.lastWords(0)).toEqual([{ kind: "notice", message: "Some message" }]);
  expect(output.lastWords(1)).toEqual([{ kind: "error", message: "Some message" }]);
  expect([...output.readStdout(ERROR)]).toEqual([]);
  expect(output.lastWords(1)).toEqual([{ kind: "error", message: "Unexpected error" }]);
});

test("the model is suspected only when it has done nothing", () => {
  const output = newOutput();
  Array.from(output.readStdout(ERROR));
  expect([0, 1].map((code) => output.suggestsMissingModel(code))).toEqual([false, true]);
  Array.from(output.readStdout(TEXT));
  expect(output.suggestsMissingModel(1)).toBe(false);
});
