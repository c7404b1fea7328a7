import { expect, test } from "bun:test";
import { obey, work } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";

test("an escalation to another tool gets the work and the handoff, and the sandbox keeps that tool", async () => {
  await using user = await LocalUser.start((request) => work(request, "echo model >>trail"));
  const flags = ["--escalate", "shell:default,scripted/other", "--verify", "grep model trail"];
  const { report, exitCode } = await user.createWithReport("-p", "echo shell >trail", ...flags);
  expect([exitCode, report.attempts.map(({ candidate }) => candidate)]).toEqual([
    0,
    ["shell:default", "scripted/other"],
  ]);
  expect(await user.git("show", `${report.branch}:trail`)).toBe("shell\nmodel");
  expect(user.model.requests[0].prompt).toMatch(/shell:default.*trail/s);
  expect(await user.inspect()).toMatchObject({ tool: { name: "scripted" }, conversation: { model: "scripted/other" } });
});

test("compare takes tools beside models, whose colons keep their meaning", async () => {
  await using user = await LocalUser.start(obey);
  user.model.prices = { "ollama/qwen3:8b": null, "my:gateway/m": null };
  const list = "shell:default,ollama/qwen3:8b,scripted:ollama/qwen3:8b,my:gateway/m";
  const reports = JSON.parse(await user.succeed("compare", "-p", "echo script", "--with", list, "--json"));
  expect(Object.fromEntries(reports.map(({ candidate, answer }) => [candidate, answer.trim()]))).toEqual({
    "shell:default": "script",
    "ollama/qwen3:8b": "Answer from ollama/qwen3:8b",
    "scripted:ollama/qwen3:8b": "Answer from ollama/qwen3:8b",
    "my:gateway/m": "Answer from my:gateway/m",
  });
  expect(await user.patchlab("compare", "-p", "x", "--with", "clod:sonnet")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("no tool named clod"),
  });
});

test("a stash keeps the user from changing a sandbox's tool", async () => {
  await using user = await LocalUser.start();
  await user.idle();
  await user.inside("echo kept >README.md; git stash");
  expect((await user.patchlab("resume", "-p", "true", "--escalate", "shell:default")).stderr).toContain(
    "would lack: a stash",
  );
});
