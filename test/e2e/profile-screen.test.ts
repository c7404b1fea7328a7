import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Terminal } from "../helpers/terminal.ts";
import { MAJORS, OFFLINE, User, writeFiles } from "../helpers/user.ts";

const show = async (user, name) => JSON.parse(await user.must(["patchlab", "profile", "show", name, "--json"]));

function configure(user, models) {
  const options = { baseURL: "http://127.0.0.1:9/v1", apiKey: "{file:./key}" };
  const provider = { local: { npm: "@ai-sdk/openai-compatible", options, models } };
  writeFiles(user.openCodeConfig, { "opencode.json": { provider }, key: "test" });
}

async function openScreen(user) {
  const terminal = await Terminal.open(user, OFFLINE);
  await terminal.enter('patchlab profile; echo "exit $?"');
  await terminal.waitFor("OpenCode SDD Profiles");
  return terminal;
}

async function answer(terminal, question, text) {
  await terminal.waitFor(`◆  ${question}`);
  await terminal.enter(text);
}

async function press(terminal, shown, ...keys) {
  const screen = await terminal.waitFor(shown);
  await terminal.press(...keys);
  return screen;
}

test("creates, edits and deletes a profile among thousands of models, with efforts from the cache", async () => {
  using user = new User();
  const many = Array.from({ length: 3000 }, (_, index) => [`bulk/m-${index}`, {}]);
  configure(user, { ...Object.fromEntries(many), "a-think": {}, think: {} });
  writeFiles(user.home, { ".gentle-ai/cache/model-variants.json": { local: { think: ["high", "low", "medium"] } } });
  // Whatever OpenCode the machine has stays out of this test.
  user.env.PATH = user.env.PATH.split(":")
    .filter((PATH) => !Bun.which("opencode", { PATH }))
    .join(":");
  await using terminal = await openScreen(user);

  await terminal.press("d");
  await press(terminal, "can be edited, but not deleted", "n");
  await answer(terminal, "Name of the new profile", "my profile");
  await press(terminal, "is not a profile name", "C-u");
  await terminal.enter("LOUD");
  await answer(terminal, "Provider for the orchestrator", "loc");
  await answer(terminal, "Model for the orchestrator", "think");
  const efforts = await press(terminal, "Select reasoning effort level", "Down", "Down", "Enter");
  expect(efforts).toMatch(/default\n.*low\n.*medium\n.*high\n/);
  await press(terminal, "● Set all phases", "Enter");
  await answer(terminal, "Provider for all phases", "local");
  await answer(terminal, "Model for all phases", "2999 bulk");
  await press(terminal, "● Review and save", "Enter");
  expect(await press(terminal, "Save loud and sync?", "Enter")).toMatch(/Orchestrator +local\/think \[medium\]/);
  await terminal.waitFor("● loud");
  expect(await show(user, "loud")).toMatchObject({
    orchestrator: { model: "local/think", variant: "medium" },
    phases: { "sdd-init": { model: "local/bulk/m-2999", variant: null } },
  });

  await terminal.press("Enter");
  await press(terminal, "Models of loud", "Down", "Down", "Enter");
  await answer(terminal, "Provider for sdd-init", "elsewhere");
  await answer(terminal, "Model for sdd-init", `unlisted-${"long-".repeat(50)}model:7b`);
  await press(terminal, /sdd-init +elsewhere\/unlisted.*….*model:7b/, "Escape");
  await press(terminal, "Discard your changes to loud?", "Enter");
  await press(terminal, /^(?!.*Discard).*Models of loud/s, "s");
  await press(terminal, "Save loud and sync?", "Enter");
  await terminal.waitFor("phases: 2 models");
  expect((await show(user, "loud")).orchestrator.variant).toBe("medium");

  await terminal.press("d");
  await press(terminal, "Delete loud", "y");
  await press(terminal, /Deleted loud.*Create new profile/s, "q");
  await terminal.waitFor(/Saved loud.*Deleted loud\nexit 0/s);
  expect((await user.patchlab("profile", "show", "loud")).exitCode).toBe(2);
});

test.each(MAJORS)("without a cache it asks OpenCode %d, and Ctrl-C changes nothing", async (major) => {
  using user = new User(major);
  configure(user, { think: { variants: { xhigh: { reasoningEffort: "xhigh" }, low: { reasoningEffort: "low" } } } });
  const state = () => [readdirSync(user.openCodeConfig), user.read(join(user.openCodeConfig, "opencode.json"))];
  const before = state();
  await using terminal = await openScreen(user);

  await terminal.press("Enter");
  await press(terminal, "Models of default", "Enter");
  await press(terminal, "Provider for the orchestrator", "Escape");
  await press(terminal, "Models of default", "Enter");
  await answer(terminal, "Provider for the orchestrator", "local");
  await answer(terminal, "Model for the orchestrator", "think");
  expect(await press(terminal, "Select reasoning effort level", "Down", "Enter")).toMatch(/default\n.*low\n.*xhigh\n/);
  await press(terminal, "local/think [low]", "s");
  await press(terminal, "Save default and sync?", "C-c");
  await terminal.waitFor("exit 130");
  expect(state()).toEqual(before);
});
