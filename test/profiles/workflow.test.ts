import { expect, test } from "bun:test";
import { parse } from "yaml";
import { orchestratorPrompt, workflowFiles } from "../../src/profiles/workflow.ts";

const { files } = workflowFiles("/config");
const commands = Object.entries(files).filter(([name]) => name.startsWith("commands/"));

test.each(commands)("%s has a description, takes arguments and is tied to no agent", (_, text) => {
  const [, frontmatter, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(text);
  expect(parse(frontmatter)).toEqual({ description: expect.any(String) });
  expect(body).toContain("$ARGUMENTS");
});

test("an orchestrator's prompt holds a well-formed table of its agents", () => {
  expect(orchestratorPrompt("x", () => undefined)).toMatch(
    /\n\|---\|---\|---\|\n(\| \w+ \| sdd-\w+-x \| same as yours \|\n){10}<!--/,
  );
});

test("no text holds something that OpenCode would expand", () => {
  const texts = [...Object.values(files), orchestratorPrompt("x", () => undefined)];
  expect(texts.filter((text) => /\{(file|env):|!`|(^|\s)@\w/.test(text))).toEqual([]);
});
