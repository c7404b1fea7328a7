import { expect, test } from "bun:test";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { useAgents } from "../helpers/agents.ts";
import { obey, SandboxUser } from "../helpers/sandbox.ts";

test("a batch keeps its tests out of the agent's reach, and carries on where it has not passed", async () => {
  await using user = await SandboxUser.start(2, obey, { "test/check.sh": "test -f done\n" });
  const tasks = {
    "../honest.md": "run: touch done",
    "../cheat.md": "---\ntool: shell\n---\necho true >test/check.sh",
  };
  user.write(tasks);
  const flags = ["--image", BASE_IMAGE, "--verify", "sh test/check.sh", "--protect", "test/**"];
  const batch = () => user.patchlab("batch", ...Object.keys(tasks), ...flags);
  expect(await batch()).toMatchObject({
    exitCode: 3,
    stdout: expect.stringMatching(/honest +passed +1 file.*\ncheat +check failed +none/),
  });

  user.write({ "../cheat.md": "---\ntool: shell\n---\ntouch done" });
  const requests = user.model.requests.length;
  expect(await batch()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("2 tasks: 2 passed") });
  expect(user.model.requests).toHaveLength(requests);
  expect(JSON.parse(await user.succeed("list", "--json")).map(({ status }) => status)).toEqual(["stopped", "stopped"]);
});

test("a run escalates from OpenCode to Claude Code, with the work and the handoff, and passes", async () => {
  await using user = await SandboxUser.start(2, ({ model, toolResults }) =>
    toolResults.length === 0 ? { shell: `echo ${model} >>trail` } : { text: `Done by ${model}` },
  );
  using _agents = useAgents(user);
  const flags = ["--escalate", "scripted/main,claude:sonnet", "--verify", "grep sonnet trail", "--attempts", "1"];
  const result = await user.create("-p", "Name yourself", ...flags, "--network", "locked", "--max-tokens", "1M");
  expect(result).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Done by claude-sonnet") });
  expect(await user.git("show", `patchlab/${user.archives()[0]}:trail`)).toMatch(/^main\nclaude-sonnet\S*$/);
  const asked = JSON.stringify(user.model.requests.find(({ model }) => model.includes("sonnet"))?.messages);
  expect(asked).toMatch(/Name yourself.*scripted\/main.*trail.*grep sonnet trail/s);
  expect(await user.inspect()).toMatchObject({ state: "passed", tool: { name: "claude" } });
});
