// Caps that the proxy keeps. The scripted tool's commands ask the provider, as an agent's shell could.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { silence } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { webServer } from "../proxy/fixture.ts";

const ask = (model = "own") => `curl -s $PROVIDER/v1/messages -d '{"model":"${model}"}'`;
const answer = () => Response.json({ usage: { input_tokens: 190, output_tokens: 10 } });

async function userOf(provider: { url: string }) {
  const user = await LocalUser.start();
  user.env.SCRIPTED_PROVIDER = provider.url;
  user.writeHome({ ".patchlab/configuration.yaml": "prices:\n  anthropic/own: { input: 1000, output: 1000 }\n" });
  return user;
}

test("a shell loop is stopped at the cap, which outlasts its run until the next session", async () => {
  using provider = webServer(answer);
  await using user = await userOf(provider);
  const loop = `run: for i in $(seq 30); do ${ask()}; done`;
  const { report, stderr, exitCode } = await user.createWithReport("--keys=host", "--max-cost=0.5", "-p", loop);
  expect(stderr).toContain("The cap is hard");
  // The tool's own reports of 110 tokens are not added.
  expect([exitCode, report.tokens, report.cost, provider.requests.length]).toEqual([4, 600, 0.6, 3]);
  expect(await user.inside(ask())).toContain("had a spending cap, and has ended");
  expect(await user.succeed("resume", "-p", `run: ${ask()}`)).toContain("input_tokens");
});

test("a cap holds through a resume that fails, and what was left running does not outlast it", async () => {
  using provider = webServer(answer);
  await using user = await userOf(provider);
  await user.create("--keys=host", "--max-tokens=1k", "-p", "run: sleep 1000 >/dev/null 2>&1 &");
  // Nothing serves this model, which is found only once the session has been planned.
  using closed = webServer();
  closed[Symbol.dispose]();
  const model = `port-${closed.port}/any`;
  user.model.prices[model] = 1;
  expect((await user.patchlab("resume", "--model", model, "-p", "Hello")).stderr).toContain(String(closed.port));
  expect(await user.inside(ask())).toContain("had a spending cap, and has ended");

  expect(user.processes("agent")).not.toEqual([]);
  await user.succeed("resume", "-p", "Hello");
  expect(user.processes("agent")).toEqual([]);
});

test("the count goes on when the proxy is killed, and covers the check", async () => {
  using provider = webServer(() => {
    const state = join(user.home, ".patchlab", user.archives()[0] ?? "", "host-proxy.json");
    if (provider.requests.length === 2) process.kill(JSON.parse(user.read(state)).pid, "SIGKILL");
    return provider.requests.length === 2 ? silence() : answer();
  });
  await using user = await userOf(provider);
  const flags = ["--max-tokens=400", "--verify", `for i in 1 2 3; do ${ask()}; done; false`, "--attempts=2"];
  const { report, stderr } = await user.createWithReport(...flags, "-p", `run: ${ask()}; ${ask()}`);
  expect(stderr).toMatch(/The cap is soft: the sandbox has been given your keys.*--keys host.*estimated/s);
  expect([report.status, provider.requests.length]).toEqual(["over budget", 3]);
  // The request that was cut is charged for its time too.
  expect(report.tokens).toBeWithin(406, 600);
});

test("a cost cap ends a run that asks for a model with no price", async () => {
  using provider = webServer(answer);
  await using user = await userOf(provider);
  const { exitCode, stderr } = await user.create("--max-cost=1", "-p", `run: ${ask("other")}`);
  expect(stderr).toMatch(/other has no known price.*--max-tokens/s);
  expect([exitCode, provider.requests, user.archives()]).toEqual([2, [], []]);
});

test("model traffic is a sign of life, and a failed command shows as one", async () => {
  using provider = webServer(answer);
  await using user = await userOf(provider);
  const task = `run: for i in $(seq 10); do ${ask()}; sleep 0.3; done; false`;
  expect(await user.create("--idle-timeout=2s", "-p", task)).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("false (exit code 1)"),
  });
});

test("a cap is not called hard in a sandbox that has once had the key", async () => {
  using provider = webServer(answer);
  await using user = await userOf(provider);
  user.env.SCRIPTED_API_KEY = "sk-made-up-for-the-cap";
  await user.idle();
  expect((await user.patchlab("resume", "--keys=host", "--max-tokens=1k", "-p", "Hello")).stderr).toContain(
    "cap is soft",
  );
});
