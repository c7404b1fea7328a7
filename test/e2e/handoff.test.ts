import { describe, expect, test } from "bun:test";
import { scriptedConfig, startScriptedModel } from "../../scripts/scripted-model.ts";
import { MARKER } from "../../src/handoff/render.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";
import { MAJORS, OFFLINE, User, writeFiles } from "../helpers/user.ts";

const TURN_LOG = ".opencode/local-code/turns.json";

/** `run: COMMAND` runs it, `delegate` calls the helper, and anything else is just answered. */
function script({ model, prompt, toolNames, toolResults }) {
  const command = /^run: (.*)$/m.exec(prompt)?.[1];
  if (toolResults.length === 0 && command) return { shell: command };
  if (toolResults.length === 0 && /^delegate$/m.test(prompt)) {
    const input = { description: "Help", prompt: "run: echo helped > helped.txt" };
    return toolNames.includes("task")
      ? { tool: "task", input: { ...input, subagent_type: "helper" } }
      : { tool: "subagent", input: { ...input, agent: "helper" } };
  }
  return { text: `answered by ${model}` };
}

const handoffsIn = (request) => request.messages.flatMap(({ text }) => text.split(MARKER).slice(1));

describe.each(MAJORS)("OpenCode %d", (major) => {
  const standalone = major === 2 ? ["--standalone"] : [];

  async function setUp() {
    const user = new User(major);
    const model = startScriptedModel(script);
    const agent = {
      helper: { mode: "subagent", model: "scripted/gamma", description: "Helps" },
      second: { mode: "primary", model: "scripted/gamma", description: "Takes over" },
    };
    const config = { ...scriptedConfig(model.url, ["alpha", "beta", "gamma"]), enabled_providers: ["scripted"], agent };
    writeFiles(user.openCodeConfig, { "opencode.json": config });
    await user.initRepository();
    await user.must(["patchlab", "plugin", "install", "handoff"]);

    /** Returns the requests that the prompt caused. */
    async function send(prompt, flags = [], env = {}) {
      const seen = model.requests.length;
      const result = await user.opencode(["run", ...standalone, "--auto", ...flags], { input: prompt, env });
      expect(result).toMatchObject({ exitCode: 0 });
      return model.requests.slice(seen);
    }
    const dispose = () => {
      model[Symbol.dispose]();
      user[Symbol.dispose]();
    };
    return { user, model, send, [Symbol.dispose]: dispose };
  }

  test("run --model hands over once, even installed twice or mistyped first, and not to a sub-agent", async () => {
    using world = await setUp();
    const { user, send } = world;
    await user.must(["patchlab", "plugin", "install", "handoff", "--project"]);
    await user.commit({}, "Add the plugin");

    const first = await send("delegate");
    expect(first.map(({ model }) => model)).toEqual(["alpha", "gamma", "gamma", "alpha"]);
    expect(first.flatMap(handoffsIn)).toEqual([]);

    const mistyped = ["run", ...standalone, "--continue", "--model", "scripted/btea"];
    expect((await user.opencode(mistyped, { input: "try" })).exitCode).toBe(1);
    const second = await send("carry on", ["--continue", "--model", "scripted/beta"]);
    expect(second.map(({ model }) => model)).toEqual(["beta"]);
    const handoffs = handoffsIn(second[0]);
    expect(handoffs).toHaveLength(1);
    expect(handoffs[0]).toContain("Previous model: scripted/alpha\nNext model: scripted/beta\n");
    expect(handoffs[0]).toContain("Work units:\n1. (scripted/alpha) delegate\n  helped.txt: added (+1 -0)\n2. ");
    expect(handoffs[0]).toContain("Status:\n  ?? helped.txt\n");
    expect(second[0].prompt).toEndWith("carry on");

    const turns = JSON.parse(user.read(TURN_LOG));
    expect(turns.map(({ model, request, error }) => [model, request, error])).toEqual([
      ["scripted/alpha", "delegate", undefined],
      ["scripted/btea", "try", undefined],
      ["scripted/beta", "carry on", undefined],
    ]);
    expect(await user.git("status", "--short")).toBe("?? helped.txt");
  });

  test("a change of agent hands over committed work when there is a baseline", async () => {
    using world = await setUp();
    const { user, send } = world;
    await user.git("tag", "start");
    const env = { PATCHLAB_BASELINE: "start", PATCHLAB_TURN_LOG: `${user.home}/state/turns.json` };

    await send(
      "run: echo more >> README.md && git -c user.name=A -c user.email=a@example.com commit -qam More",
      [],
      env,
    );
    const [request] = await send("carry on", ["--continue", "--agent", "second"], env);
    expect(request.model).toBe("gamma");
    expect(handoffsIn(request)).toEqual([expect.stringContaining("M  README.md (committed)")]);
    expect(handoffsIn(request)[0]).toContain("README.md: modified (+1 -0)");
    expect(await user.git("status", "--short", "--ignored")).toBe("");
  });

  test("in the TUI, the picker hands over once, and a typed /model claims no switch", async () => {
    using world = await setUp();
    const { user, model } = world;
    await using terminal = await Terminal.open(user, OFFLINE);
    async function submit(prompt) {
      const seen = model.requests.length;
      await terminal.type(prompt);
      await terminal.waitFor(prompt);
      await terminal.press("Enter");
      return eventually(() => model.requests[seen]);
    }
    await terminal.enter(["opencode", ...standalone].join(" "));
    await terminal.waitFor(/alpha/);

    await submit("run: echo more >> README.md");
    await terminal.waitFor("answered by alpha");
    await terminal.type("/models");
    await terminal.waitFor(/switch model/i);
    await terminal.press("Enter");
    await terminal.waitFor(/select model/i);
    await terminal.type("beta");
    await eventually(async () => !(await terminal.screen()).includes("gamma"));
    await terminal.press("Enter");
    if (major === 2) await terminal.waitFor(/select variant/i).then(() => terminal.press("Enter"));
    await eventually(async () => !/select (model|variant)/i.test(await terminal.screen()));

    const switched = await submit("take over");
    expect(switched.model).toBe("beta");
    expect(handoffsIn(switched)).toEqual([expect.stringContaining("README.md: modified (+1 -0)")]);
    expect(await terminal.waitFor("answered by beta")).not.toContain(MARKER);
    expect(handoffsIn(await submit("same model again"))).toEqual(handoffsIn(switched));

    const typed = await submit("/model scripted/gamma");
    expect(typed.model).toBe("beta");
    expect(handoffsIn(typed)).toHaveLength(1);
    expect(handoffsIn(typed)[0]).toContain('Next model: scripted/beta\nThe user typed "/model scripted/gamma"');
    expect(model.requests.map(({ model }) => model)).toEqual(["alpha", "alpha", "beta", "beta", "beta"]);
    expect(await user.git("status", "--short")).toBe(" M README.md");
  });
});
