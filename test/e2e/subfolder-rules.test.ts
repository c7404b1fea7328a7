import { expect, test } from "bun:test";
import { obey, SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS } from "../helpers/user.ts";

test.each(MAJORS)("OpenCode %i in one package keeps to the rules above it", async (major) => {
  await using user = await SandboxUser.start(major, obey, {
    "AGENTS.md": "RULE OF THE ROOT",
    "opencode.json": JSON.stringify({ permission: { bash: { "touch *": "deny" } } }),
    ".opencode/opencode.json": JSON.stringify({ agent: { build: { prompt: "{file:../prompts/build.txt}" } } }),
    "prompts/build.txt": "PROMPT OF THE ROOT",
    "packages/AGENTS.md": "RULE ON THE WAY",
    "packages/api/index.js": "",
  });
  const { stderr } = await user.create("packages/api", "-p", "run: touch forbidden");
  const sent = JSON.stringify(user.model.requests.map(({ messages }) => messages));
  for (const text of ["RULE OF THE ROOT", "PROMPT OF THE ROOT", "RULE ON THE WAY"])
    expect(sent, stderr).toContain(text);
  expect(user.model.requests.flatMap(({ toolResults }) => toolResults).join()).toMatch(/rule|denied/i);
  expect(await user.inside("ls")).toBe("index.js");
});
