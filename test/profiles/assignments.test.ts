import { expect, test } from "bun:test";
import fc from "fast-check";
import { joinVariant } from "../../src/opencode/model-choice.ts";
import { parseAssignments, parseTypedModel } from "../../src/profiles/assignments.ts";

test("--profile assigns all eleven agents, except phases given beside it", () => {
  const models = parseAssignments(["LOUD:openrouter/qwen/qwen3:free"], ["loud:sdd-apply:openai:gpt-5#high"]).get(
    "loud",
  );
  expect(Object.keys(models)).toHaveLength(11);
  expect(models.orchestrator).toEqual({ model: "openrouter/qwen/qwen3:free" });
  expect(models.onboard).toEqual({ model: "openrouter/qwen/qwen3:free" });
  expect(models.apply).toEqual({ model: "openai/gpt-5", variant: "high" });
});

test.each([
  ["my profile:a/b", "is not a profile name"],
  ["-x:a/b", "is not a profile name"],
  [":a/b", "is not a profile name"],
  ["Default:a/b", "is reserved"],
  [`${"x".repeat(65)}:a/b`, "at most 64"],
  ["cheap", "must look like"],
  ["cheap:haiku", "must look like"],
  ["cheap:a/", "must look like"],
  ["cheap:a/b#", "must look like"],
  ["cheap:a/{file:x}", "must look like"],
  ["cheap:sdd-apply:a/b", "takes no phase"],
])("refuses --profile %s", (flag, message) => {
  expect(() => parseAssignments([flag], [])).toThrow(message);
});

test("refuses a missing or unknown phase", () => {
  expect(() => parseAssignments([], ["cheap:a/b"])).toThrow("must look like name:phase:provider/model");
  expect(() => parseAssignments([], ["cheap:sdd-aply:a/b"])).toThrow('Unknown phase "sdd-aply"');
});

test("a model survives being written and read", () => {
  const word = fc.stringMatching(/^[a-z0-9.-]{1,8}$/);
  const id = fc.stringMatching(/^[a-zA-Z0-9@./:_-]{1,20}$/);
  const property = fc.property(word, id, fc.option(word, { nil: undefined }), (provider, rest, variant) => {
    const choice = { model: `${provider}/${rest}`, variant };
    expect(parseTypedModel(joinVariant(choice))).toEqual(choice);
  });
  fc.assert(property, { seed: 3 });
});
