import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { scriptedConfig, startScriptedModel } from "../../scripts/scripted-model.ts";
import { delegate, systemPrompt } from "../helpers/delegation.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";
import { MAJORS, OFFLINE, User, writeFiles } from "../helpers/user.ts";

const variants = { low: { reasoningEffort: "low" }, high: { reasoningEffort: "high" } };

test.each(MAJORS)("OpenCode %d runs a profile within its own agents and the user's rules", async (major) => {
  using user = new User(major);
  const isVerify = (request) => systemPrompt(request).includes("# Verify");
  using model = startScriptedModel((request) => {
    if (isVerify(request)) return { text: "PASS" };
    const steps =
      request.model === "lead"
        ? [
            delegate(request, "sdd-apply-cheap"),
            delegate(request, "sdd-apply-very-cheap"),
            { shell: "touch forbidden" },
            delegate(request, "sdd-verify-cheap"),
          ]
        : [{ shell: "touch allowed" }, { shell: "touch forbidden" }];
    return steps[request.toolResults.length] ?? { text: `${request.model} is done` };
  });
  const config = scriptedConfig(model.url, ["main", "lead", "team/worker:free", "rival"]);
  config.provider.scripted.models["team/worker:free"].variants = variants;
  // As gentle-ai left it: with a marker, and with tools that would override the rule.
  const carried = { __managed_by: "gentle-ai/sdd", tools: { read: true, write: true, edit: true, bash: true } };
  const agent = { "sdd-orchestrator-cheap": carried, "sdd-apply-cheap": carried };
  writeFiles(user.openCodeConfig, {
    "opencode.json": { ...config, agent, permission: { bash: { "touch forbidden*": "deny" } } },
  });
  await user.initRepository();
  await user.must([
    ...["patchlab", "sync", "--profile=cheap:scripted/lead", "--profile=very-cheap:scripted/rival"],
    "--profile-phase=cheap:sdd-apply:scripted/team/worker:free#high",
  ]);

  const run = ["run", "--auto", "--agent", "sdd-orchestrator-cheap", ...(major === 2 ? ["--standalone"] : [])];
  expect(await user.opencode(run, { input: "Go" })).toMatchObject({ exitCode: 0 });

  const byModel = Object.groupBy(model.requests, (request) => request.model);
  expect(Object.keys(byModel)).toEqual(["lead", "team/worker:free"]);
  const [lead, worker] = [byModel.lead.at(-1), byModel["team/worker:free"].at(-1)];
  expect(systemPrompt(lead)).toContain("| apply | sdd-apply-cheap | scripted/team/worker:free#high |");
  expect(systemPrompt(lead)).toContain("Pause for the user's approval");
  expect(systemPrompt(worker)).toMatch(/# Apply: do the tasks.*`Base commit: <id>`/s);
  expect(systemPrompt(model.requests.find(isVerify))).toContain("began at the `Base commit` that `tasks.md` names");
  expect(worker.body.reasoning_effort).toBe("high");
  for (const field of ["__managed_by", "hidden", "mode", "description", "prompt"]) {
    expect({ ...lead.body, ...worker.body }).not.toHaveProperty(field);
  }
  expect(lead.toolResults[0]).toContain("team/worker:free is done");
  expect(lead.toolResults[1]).toMatch(/denied|rule which prevents/i);
  expect(["allowed", "forbidden"].filter((name) => existsSync(join(user.project, name)))).toEqual(["allowed"]);

  const cache = JSON.parse(user.read(join(user.home, ".gentle-ai/cache/model-variants.json")));
  expect(cache.scripted["team/worker:free"]).toEqual(["high", "low"]);
});

test.each(MAJORS)("OpenCode %d runs a command on the selected agent", async (major) => {
  using user = new User(major);
  using model = startScriptedModel((request) => {
    const system = systemPrompt(request);
    if (system.includes("# Explore") || request.toolResults.length > 0) return { text: `${request.model} is done` };
    return delegate(request, /\| explore \| (\S+) \|/.exec(system)?.[1] ?? "sdd-explore");
  });
  writeFiles(user.openCodeConfig, { "opencode.json": scriptedConfig(model.url, ["main", "cheap"]) });
  await user.initRepository();
  await user.must(["patchlab", "sync", "--profile=cheap:scripted/cheap"]);
  await using terminal = await Terminal.open(user, OFFLINE);
  const explore = async (modelName) => {
    await terminal.type("/sdd-expl");
    await terminal.waitFor("Study a topic");
    // OpenCode 1 may empty the line as its list of commands closes.
    await eventually(async () => {
      await terminal.press("C-u");
      await terminal.type("/sdd-explore caching");
      await Bun.sleep(700);
      return (await terminal.screen()).includes("/sdd-explore caching");
    });
    await terminal.press("Enter");
    await terminal.waitFor(`${modelName} is done`);
  };

  await terminal.enter(major === 2 ? "opencode --standalone" : "opencode");
  await terminal.waitFor(/Build.*main/);
  await explore("main");
  await eventually(async () => {
    await terminal.press(major === 2 ? "BTab" : "Tab");
    await Bun.sleep(700);
    return /orchestrator.cheap/i.test(await terminal.screen());
  });
  await explore("cheap");

  expect(model.requests[0].prompt).toStartWith("Run the explore phase on: caching");
  const explorers = model.requests.filter((request) => systemPrompt(request).includes("# Explore"));
  expect(explorers.map((request) => request.model)).toEqual(["main", "cheap"]);
});
