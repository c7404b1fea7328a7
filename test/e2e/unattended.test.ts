import { describe, expect, test } from "bun:test";
import { scriptedConfig } from "../../scripts/scripted-model.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import type { User } from "../helpers/user.ts";
import { MAJORS } from "../helpers/user.ts";

const reportOf = (user: User) => JSON.parse(user.read("../report.json"));
const price = (user: SandboxUser, prices: Record<string, number>) =>
  user.configure(scriptedConfig(user.model.url, ["main", "other"], prices));
const REPORT = ["--report", "../report.json"];

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("the cap stops a looping sub-agent, and its work is kept", async () => {
    await using user = await SandboxUser.start(major, ({ prompt, toolNames }) => {
      if (prompt.includes("Loop")) return { shell: "echo again >>loops" };
      const input = { agent: "general", subagent_type: "general", description: "Repeat", prompt: "Loop" };
      return { tool: toolNames.includes("task") ? "task" : "subagent", input };
    });
    if (major === 1)
      user.writeHome({ ".patchlab/configuration.yaml": "prices:\n  main: { input: 1000, output: 1000 }\n" });
    else price(user, { main: 1000 });
    const cap = major === 1 ? ["--max-cost", "0.3"] : ["--max-tokens", "300"];
    const result = await user.create("-p", "Delegate", ...cap, ...REPORT);
    expect(result).toMatchObject({ exitCode: 4, stderr: expect.stringContaining(cap.join(" ")) });
    // A step is counted when its tools end, so the parent's is still outstanding while the sub-agent makes three.
    expect(user.model.requests).toHaveLength(4);
    const report = reportOf(user);
    expect(report).toMatchObject({ status: "over budget", tokens: 440, cost: 0.44 });
    expect(await user.git("show", `${report.branch}:loops`)).toBe("again\nagain\nagain");
  });

  test("a cost cap is refused before any request when a candidate has no price", async () => {
    await using user = await SandboxUser.start(major);
    price(user, { main: 1 });
    const flags = ["--escalate", "scripted/main,scripted/other", "--max-cost", "1", ...REPORT];
    const { exitCode, stderr } = await user.create("-p", "Hello", ...flags);
    expect(stderr).toMatch(/scripted\/other has no known price.*--max-tokens/s);
    expect([exitCode, user.model.requests, user.archives()]).toEqual([2, [], []]);
    expect(reportOf(user)).toMatchObject({ id: null, status: "failed", cost: null });
  });

  test("a rate-limited provider is given up, and so is a hung one, which got a new conversation", async () => {
    const limited = { status: 429, headers: { "retry-after": "3600" } };
    await using user = await SandboxUser.start(major, ({ model }) =>
      model === "main" ? Response.json({ error: { message: "Slow down" } }, limited) : new Promise(() => {}),
    );
    const flags = ["--escalate", "scripted/main,scripted/other", "--idle-timeout", "3s", ...REPORT];
    expect((await user.create("-p", "Hello", ...flags)).exitCode).toBe(124);
    expect(reportOf(user)).toMatchObject({
      status: "timed out",
      attempts: [{ error: expect.stringContaining("Slow down") }, { error: "The agent was silent for 3s" }],
    });
    const takeover = user.model.requests.find(({ model }) => model === "other");
    expect(takeover?.messages.map(({ role }) => role).filter((role) => role !== "system")).toEqual(["user"]);
  });
});
