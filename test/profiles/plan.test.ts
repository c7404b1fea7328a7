import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { parseConfig } from "../../src/opencode/config-text.ts";
import { parseAssignments } from "../../src/profiles/assignments.ts";
import { PHASES } from "../../src/profiles/names.ts";
import { planProfileRemoval, planProfiles } from "../../src/profiles/plan.ts";
import { jsoncObject, jsoncText } from "../helpers/jsonc.ts";

const promptFolder = { absolute: "/config/opencode", portable: "~/.config/opencode" };
const SHARED_PROMPT = "{file:~/.config/opencode/prompts/sdd/sdd-apply.md}";
const EXTERNAL = { strategy: "external-single-active" };

/** Plans on one config, or on a list of them in rising precedence, each given as text or as a value. */
function planOn(configs, plan) {
  const files = [configs].flat().map((config, index) => {
    const file = { path: `${index}.json`, text: typeof config === "string" ? config : JSON.stringify(config, null, 2) };
    return { ...file, exists: true, config: parseConfig(file) };
  });
  const { changes, warnings } = plan(files);
  const texts = files.map(({ path, text }) => changes.find((change) => change.path === path)?.after ?? text);
  const parsed = texts.map((text) => parseConfig({ path: "", text }));
  return { changes, warnings, texts, parsed, text: texts.at(-1), config: parsed.at(-1), agent: parsed.at(-1).agent };
}

function sync(configs, { profiles = [], phases = [], strategy = "generated-multi" } = {}) {
  const request = { assignments: parseAssignments(profiles, phases), strategy, promptFolder };
  const result = planOn(configs, (files) => planProfiles(files, request));
  const again = planOn(result.texts, (files) => planProfiles(files, { ...request, assignments: new Map() }));
  expect(again.changes).toEqual([]);
  return result;
}

const remove = (configs, name) => planOn(configs, (files) => planProfileRemoval(files, name));
const rulesOf = (agent) => Object.entries(agent.permission.task);
const team = (suffix, effect = "allow") => [["*", "deny"], ...PHASES.map((phase) => [`sdd-${phase}${suffix}`, effect])];

describe("generated agents", () => {
  test("a profile is eleven entries, whose orchestrator reaches its own ten by exact name", () => {
    const { agent, config } = sync({}, { profiles: ["cheap:a/b#low", "very-cheap:a/c"] });
    expect(Object.keys(config)).toEqual(["agent"]);
    expect(Object.keys(agent)).toHaveLength(33);
    expect(agent["sdd-apply-cheap"]).toEqual({
      description: "Carry out a change's tasks",
      mode: "subagent",
      hidden: true,
      model: "a/b",
      variant: "low",
      prompt: SHARED_PROMPT,
    });
    expect(rulesOf(agent["sdd-orchestrator-cheap"])).toEqual(team("-cheap"));
    expect(rulesOf(agent["gentle-orchestrator"])).toEqual(team(""));
    expect(agent["sdd-orchestrator-cheap"].prompt).toContain("| apply | sdd-apply-cheap | a/b#low |");
  });

  test("a plain sync keeps what the user set, and a new model drops the old variant", () => {
    const { config } = sync({}, { profiles: ["cheap:a/b#low"] });
    const mine = { model: "x/y", variant: "max", temperature: 0.1, hidden: false, description: "Mine", prompt: "Mine" };
    Object.assign(config.agent["sdd-apply-cheap"], mine);
    config.agent["sdd-orchestrator-cheap"].prompt += "\nAnswer in Welsh.";
    config.agent["sdd-orchestrator-cheap"].permission.task["sdd-apply-cheap"] = "ask";
    const { agent, text } = sync(config);
    expect(agent["sdd-apply-cheap"]).toMatchObject(mine);
    expect(agent["sdd-orchestrator-cheap"].prompt).toMatch(/x\/y#max.*Answer in Welsh\.$/s);
    expect(agent["sdd-orchestrator-cheap"].permission.task["sdd-apply-cheap"]).toBe("ask");
    const changed = sync(text, { phases: ["cheap:apply:n/m"] }).agent;
    expect([changed["sdd-apply-cheap"].variant, changed["sdd-spec-cheap"].variant]).toEqual([undefined, "low"]);
  });

  test("other agents are left alone, and a new profile may not take them over", () => {
    const others = { "sdd-apply-fallback": { tools: 1 }, "sdd-research": {}, "sdd-orchestrator-My_Own": {} };
    expect(sync({ agent: others }).text).toStartWith(JSON.stringify({ agent: others }, null, 2).slice(0, -6));
    const taken = { agent: { "sdd-apply-fallback": {} } };
    expect(() => sync(taken, { profiles: ["fallback:a/b"] })).toThrow("take over the agent sdd-apply-fallback");
  });

  test("a field of the wrong type is reported with its position", () => {
    expect(() => sync('{"agent": {\n"sdd-apply": {"variant": 3}}}')).toThrow(
      "0.json:2:26: agent.sdd-apply.variant must be string, but is 3",
    );
    expect(() => sync('{"agent": "build"}')).toThrow('0.json:1:11: "agent" must be an object');
  });
});

describe("the user's permission rules", () => {
  test.each([
    [{ permission: "ask" }, team("", "ask")],
    [{ permission: { "*": "ask", task: "allow" } }, team("")],
    [{ permission: { task: "deny" } }, [["*", "deny"]]],
    [{ tools: { task: false } }, [["*", "deny"]]],
    [{ permission: { task: { "sdd-a?ply": "deny" } } }, team("").filter(([name]) => name !== "sdd-apply")],
    [{ permissions: [{ action: "subagent", resource: "sdd-*", effect: "ask" }] }, team("", "ask")],
    [{ agent: { "gentle-orchestrator": { permission: "ask" } } }, team("", "ask")],
  ])("%j is not widened", (config, rules) => {
    expect(rulesOf(sync(config).agent["gentle-orchestrator"])).toEqual(rules);
  });

  test("a global ban is reported, and lifting it restores delegation", () => {
    const { agent, warnings } = sync({ permission: { task: "deny" } });
    expect(warnings.join()).toContain("Your global permissions keep gentle-orchestrator from delegating");
    expect(rulesOf(sync({ agent }).agent["gentle-orchestrator"])).toEqual(team(""));
  });
});

describe("configs from gentle-ai", () => {
  const tools = { read: true, write: true, edit: true, bash: true };
  const legacy = {
    default_agent: "sdd-orchestrator",
    command: { plan: { template: "Plan", agent: "sdd-orchestrator" } },
    agent: {
      helper: { permission: { task: { "sdd-orchestrator": "allow", "x-*": "deny" } } },
      "sdd-orchestrator": {
        model: "a/b",
        prompt: "Old",
        tools,
        permission: { task: { "*": "deny", "sdd-*": "allow" } },
      },
      "sdd-apply": {
        __managed_by: "gentle-ai/sdd",
        prompt: "{file:/Users/ana/.config/opencode/prompts/sdd/sdd-apply.md}",
        tools: { ...tools, bash: false },
        permission: { edit: "allow", webfetch: "deny" },
      },
    },
  };

  test("the legacy key migrates with its model and its references", () => {
    const { config, agent } = sync(legacy);
    expect(Object.keys(agent).slice(0, 3)).toEqual(["helper", "gentle-orchestrator", "sdd-apply"]);
    expect(agent["gentle-orchestrator"].model).toBe("a/b");
    expect(rulesOf(agent["gentle-orchestrator"])).toEqual(team(""));
    expect([config.default_agent, config.command.plan.agent, rulesOf(agent.helper)[0][0]]).toEqual(
      Array(3).fill("gentle-orchestrator"),
    );
  });

  test("beside the present key, it hands over only a missing model", () => {
    const both = (base) =>
      sync({ agent: { "sdd-orchestrator": { model: "old/m" }, "gentle-orchestrator": base } }).agent;
    expect(both({})["gentle-orchestrator"].model).toBe("old/m");
    expect(both({ model: "new/m" })["gentle-orchestrator"].model).toBe("new/m");
    expect(Object.keys(both({}))).not.toContain("sdd-orchestrator");
  });

  test("blanket grants, markers and absolute paths go, and restrictions stay", () => {
    const { agent } = sync(legacy);
    const { description, mode, hidden, ...carried } = agent["sdd-apply"];
    expect(carried).toEqual({ prompt: SHARED_PROMPT, tools: { bash: false }, permission: { webfetch: "deny" } });
    expect(agent["gentle-orchestrator"].tools).toBeUndefined();
  });

  test("an external manager keeps its prompt and its rules, and named profiles are not regenerated", () => {
    const config = {
      permission: { task: { "sdd-apply": "deny" } },
      agent: { ...legacy.agent, "sdd-orchestrator-x": {} },
    };
    const { agent } = sync(config, EXTERNAL);
    expect(agent["gentle-orchestrator"].prompt).toBe("Old");
    expect(agent["gentle-orchestrator"].permission.task).toMatchObject({ "sdd-*": "allow", "sdd-apply": "deny" });
    expect([agent["sdd-orchestrator-x"], agent["sdd-apply-x"]]).toEqual([{}, undefined]);
    expect(sync({}, { ...EXTERNAL, profiles: ["x:a/b"] }).agent["sdd-apply-x"].model).toBe("a/b");
  });
});

describe("other spellings and several files", () => {
  test("entries in OpenCode 2's spelling are edited in it", () => {
    const shell = { action: "shell", resource: "*", effect: "deny" };
    const agents = {
      "sdd-orchestrator-x": { model: { providerID: "a", model: "b" }, permissions: [shell] },
      "sdd-apply-x": { model: "a/b#low" },
    };
    const { config, agent } = sync({ agents }, { phases: ["x:sdd-apply:c/d#high"] });
    expect(config.agents["sdd-apply-x"]).toMatchObject({ model: "c/d#high", system: SHARED_PROMPT });
    expect(config.agents["sdd-orchestrator-x"].permissions).toEqual([
      shell,
      ...team("-x").map(([resource, effect]) => ({ action: "subagent", resource, effect })),
    ]);
    expect(agent["sdd-apply-x"]).toBeUndefined();
  });

  test("an entry is edited where it lives, and new ones go to the file with precedence", () => {
    const lower = sync({}, { profiles: ["x:a/b#low"] }).text;
    const { parsed, texts } = sync([lower, { agent: { "sdd-apply-x": { model: "m/n" } } }], {
      profiles: ["y:a/b"],
      phases: ["x:sdd-apply:c/d"],
    });
    expect(parsed[0].agent["sdd-apply-x"].variant).toBeUndefined();
    expect(parsed[1].agent["sdd-apply-x"]).toEqual({ model: "c/d" });
    expect(Object.keys(parsed[1].agent)).toHaveLength(12);
    expect(remove(texts, "x").texts.join()).not.toContain("sdd-apply-x");
  });
});

describe("deleting", () => {
  test("refuses the default and unknown names, and leaves no reference behind", () => {
    const { config } = sync({ default_agent: "sdd-orchestrator-x" }, { profiles: ["x:a/b"] });
    expect(() => remove(config, "default")).toThrow("cannot be deleted");
    expect(() => remove(config, "y")).toThrow('no profile named "y"');
    expect(remove(config, "X").config.default_agent).toBe("gentle-orchestrator");
  });

  test("adding and then deleting a profile restores a synced file byte for byte", () => {
    const ownAgents = jsoncObject(
      fc
        .subarray([
          ["mine", '{ "model": "a/b" }'],
          ["sdd-apply", "{}"],
          ["sdd-orchestrator-old", "{}"],
        ])
        .filter((members) => members.length > 0),
    );
    const members = ownAgents.chain((agents) =>
      fc.shuffledSubarray(
        [
          ["agent", agents],
          ["share", '"disabled"'],
        ],
        { minLength: 1 },
      ),
    );
    const name = fc.constantFrom("cheap", "old-2", "apply", "orchestrator", "7");
    const property = fc.property(jsoncText(jsoncObject(members)), name, (text, profile) => {
      const synced = sync(text).text;
      expect(remove(sync(synced, { profiles: [`${profile}:a/b#low`] }).text, profile).text).toBe(synced);
    });
    fc.assert(property, { seed: 4, numRuns: 100 });
  });
});
