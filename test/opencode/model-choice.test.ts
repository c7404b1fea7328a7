import { expect, test } from "bun:test";
import { isModel, parseModel, spellModel } from "../../src/opencode/model-choice.ts";

test.each([
  ["ollama/qwen3:8b", { provider: "ollama", id: "qwen3:8b" }],
  ["openrouter/openai/gpt-5#high", { provider: "openrouter", id: "openai/gpt-5", variant: "high" }],
])("%s is read and written back", (text, model) => {
  expect(isModel(text)).toBe(true);
  expect(parseModel(text)).toEqual(model);
  expect(spellModel(model)).toBe(text);
});

test("a model needs a provider, an id, and a variant after a #", () => {
  expect(["", "a", "a/", "/b", "a#c", "a/#c", "a/b#"].filter(isModel)).toEqual([]);
});
