import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ModelRequest, type Reply, scriptedConfig, startScriptedModel } from "../../scripts/scripted-model.ts";
import { stagePack } from "../../src/packs/staged.ts";
import { LEGACY_PACK } from "../helpers/legacy-pack.ts";
import { MAJORS, User, writeFiles } from "../helpers/user.ts";

const AGENTS = ["coder", "expert", "reviewer", "scout", "tester"].map((name) => `python-${name}`);
const SKILLS = [
  "asyncio",
  "backend",
  "fastapi",
  "fundamentals",
  "fundamentals-313",
  "package-management",
  "testing-deep",
  "testing-general",
  "tooling",
  "type-hints",
].map((name) => `python-${name}`);

const tools = (major: number) => ({
  skill: (name: string) => ({ tool: "skill", input: major === 1 ? { name } : { id: name } }),
  read: (path: string) => ({ tool: "read", input: major === 1 ? { filePath: path } : { path } }),
  write: (path: string) => ({ tool: "write", input: { [major === 1 ? "filePath" : "path"]: path, content: "app\n" } }),
  delegate: (agent: string) => ({
    tool: major === 1 ? "task" : "subagent",
    input: { [major === 1 ? "subagent_type" : "agent"]: agent, description: agent, prompt: agent },
  }),
});

/** Plays each conversation's steps in turn. A subagent's prompt is its own name. */
async function play(user: User, major: number, steps: Record<string, Reply[]>, flags: string[], config = {}) {
  const speakerOf = ({ prompt }: ModelRequest) => Object.keys(steps).find((name) => prompt.includes(name)) ?? "";
  using model = startScriptedModel(
    (request) => steps[speakerOf(request)]?.[request.toolResults.length] ?? { text: "Finished" },
  );
  writeFiles(user.openCodeConfig, { "opencode.json": { ...scriptedConfig(model.url), ...config } });
  const result = await user.opencode(["run", ...flags, ...(major === 2 ? ["--standalone"] : [])], {
    input: "main-task",
  });
  expect(result).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Finished") });
  return Object.fromEntries(model.requests.map((request) => [speakerOf(request), request]));
}

const systemPromptOf = ({ messages }: ModelRequest) =>
  messages.flatMap(({ role, text }) => (role === "system" ? [text] : [])).join("\n");

test.each(MAJORS)("OpenCode %d loads the installed pack, delegates, and keeps readers from writing", async (major) => {
  using user = new User(major);
  await user.initRepository();
  await user.must(["patchlab", "pack", "install", "python"]);
  const { skill, read, write, delegate } = tools(major);
  const attempts = [write("denied.py"), { shell: "touch denied.py" }, read(".opencode/context/python/security.md")];
  const steps = {
    "main-task": [skill("python-fastapi"), ...["coder", "reviewer", "scout"].map((name) => delegate(`python-${name}`))],
    "python-coder": [write("app.py")],
    "python-reviewer": attempts,
    "python-scout": attempts,
  };
  const last = await play(user, major, steps, ["--auto"], { permission: "allow" });

  const system = systemPromptOf(last["main-task"]);
  expect(system).toContain("You are a senior Python engineer");
  expect([...system.matchAll(/<name>(python-.*)<\/name>/g)].map(([, name]) => name).sort()).toEqual(SKILLS);
  expect(last["main-task"].toolResults[0]).toContain("# FastAPI and Pydantic 2");
  expect(systemPromptOf(last["python-coder"])).toContain("You implement one change");
  expect(user.read("app.py")).toBe("app\n");
  for (const reader of [last["python-reviewer"], last["python-scout"]]) {
    expect(reader.toolNames.toSorted()).toEqual(["glob", "grep", "read", "skill"]);
    expect(reader.toolResults[2]).toContain("# Python security");
  }
  expect(existsSync(join(user.project, "denied.py"))).toBe(false);

  const listing = await user.opencode(major === 1 ? ["agent", "list"] : ["debug", "agents", "--standalone"]);
  const listed = major === 1 ? listing.stdout.match(/^\S+(?= \()/gm) : JSON.parse(listing.stdout).map(({ id }) => id);
  expect(listed.filter((name: string) => name.startsWith("python-")).sort()).toEqual(AGENTS);
});

test.each(MAJORS)("OpenCode %d reads a staged pack's context and references without asking", async (major) => {
  using user = new User(major);
  await user.initRepository();
  const { files, defaultAgent } = stagePack("python", user.openCodeConfig);
  writeFiles(user.openCodeConfig, files);
  const { read, delegate } = tools(major);
  const inFolder = (path: string) => read(join(user.openCodeConfig, path));
  const steps = {
    "main-task": [inFolder("context/navigation.md"), delegate("python-reviewer")],
    "python-reviewer": [
      inFolder("context/python/standards.md"),
      inFolder("skills/python-asyncio/references/queues-and-cancellation.md"),
    ],
  };
  const last = await play(user, major, steps, [], { default_agent: defaultAgent });

  expect(systemPromptOf(last["main-task"])).toContain(join(user.openCodeConfig, "context/navigation.md"));
  expect(last["main-task"].toolResults[0]).toContain("# Where to look");
  expect(last["python-reviewer"].toolResults).toEqual([
    expect.stringContaining("# Python standards"),
    expect.stringContaining("# Queues and cancellation"),
  ]);
});

test.each(MAJORS)("OpenCode %d loads what lint --fix converted, and nothing leaks", async (major) => {
  using user = new User(major);
  await user.initRepository(LEGACY_PACK);
  await user.must(["patchlab", "lint", "--fix"]);
  const last = await play(user, major, { "main-task": [tools(major).delegate("old-scout")], "old-scout": [] }, []);

  expect(systemPromptOf(last["main-task"])).toContain("You are old-expert.");
  expect(systemPromptOf(last["old-scout"])).toContain("You are old-scout.");
  expect(last["old-scout"].body).not.toHaveProperty("type");
  expect(last["old-scout"].toolNames).toContain("read");
  expect(last["old-scout"].toolNames.filter((name) => /^(write|edit|bash|shell)$/.test(name))).toEqual([]);
});
