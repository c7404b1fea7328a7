// What a user is told about their model, and where its requests go.
import { describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { scriptedConfig } from "../../scripts/scripted-model.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";
import { MAJORS } from "../helpers/user.ts";

const KEY = `sk-made-up-${"0123456789abcdef".repeat(6)}`;

/** An Ollama with a small context in front of a scripted model. It accepts no name but `localhost`. */
function strictServer(modelPort: number) {
  const chats: string[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.headers.get("host") !== `localhost:${server.port}`) return new Response("Bad Host", { status: 403 });
      const { pathname } = new URL(request.url);
      if (pathname === "/api/version") return Response.json({ version: "0.24.0" });
      if (pathname === "/api/show") return Response.json({ details: {}, parameters: "num_ctx 4096" });
      if (request.method !== "POST") return new Response("", { status: 404 });
      const body = await request.text();
      chats.push(body);
      return fetch(`http://127.0.0.1:${modelPort}${pathname}`, { method: "POST", body });
    },
  });
  return { url: `http://localhost:${server.port}/v1`, chats, [Symbol.dispose]: () => void server.stop(true) };
}

test("a newcomer gets a config to paste before the engine is asked, and the TUI waits for a yes", async () => {
  await using user = await SandboxUser.start(1);
  rmSync(user.openCodeConfig, { recursive: true });
  user.write({ "draft.txt": "Not committed" });
  const objects = await user.git("count-objects");
  const env = { DOCKER_HOST: `unix://${join(user.root, "no-engine.sock")}` };
  const { exitCode, stderr } = await user.run(user.createCommand("-p", "Hello"), { env });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/No model is configured.*ollama.*ANTHROPIC_API_KEY/s)]);

  await using terminal = await Terminal.open(user);
  await terminal.enter(`${user.createCommand().join(" ")}; echo "ended with $?"`);
  await terminal.waitFor(/ANTHROPIC_API_KEY.*Start anyway/s);
  await terminal.press("Enter");
  await terminal.waitFor("ended with 130");
  expect([user.archives(), await user.git("count-objects")]).toEqual([[], objects]);

  expect(await user.idle()).toMatch(/^[0-9a-f]{8}$/);
});

describe.each(MAJORS)("OpenCode %d", (major) => {
  test("a run names its model, warns of its context, reaches a strict server and prints no part of a key", async () => {
    await using user = await SandboxUser.start(major);
    using server = strictServer(user.model.port);
    const { model: _, ...config } = scriptedConfig(server.url);
    // OpenCode 1 is left to pick.
    user.writeHome({ ".config/opencode/opencode.json": major === 1 ? config : scriptedConfig(server.url) });
    const env = { ANTHROPIC_API_KEY: KEY };
    const { stdout, stderr } = await user.run(user.createCommand("-p", `run: echo done # ${KEY}`), { env });
    expect(stdout, stderr).toContain("Output: done");
    expect(stderr.match(/^Model: .*/gm)).toEqual([
      `Model: scripted/main, ${major === 1 ? "picked by OpenCode" : "from the OpenCode config"}`,
    ]);
    if (major === 2) expect(stderr).toContain("warning: Ollama gives main a context of 4,096 tokens");
    expect(stderr).toContain("echo done # [credential]");
    const { proxy, ...record } = await user.inspect();
    expect(stderr + JSON.stringify(record)).not.toContain(KEY.slice(0, 20));
    expect(proxy).toBe("bridge");
  });

  test("the TUI asks the local model for its title, and not the hosted small model", async () => {
    await using user = await SandboxUser.start(major);
    using server = strictServer(user.model.port);
    // A cloud model counts as hosted, and answers: OpenCode 2 falls back by itself from one that does not.
    user.configure({ ...scriptedConfig(server.url, ["main", "big:cloud"]), small_model: "scripted/big:cloud" });
    user.writeHome({ ".config/opencode/agents/title.md": "---\nmodel: scripted/big:cloud\n---\nWrite a title\n" });
    await user.idle("--network", "locked");
    await using terminal = await Terminal.open(user);
    await terminal.enter("patchlab resume");
    await terminal.waitFor(/Ask anything/i);
    await terminal.type("Hello");
    // OpenCode 2 ignores Enter until it has loaded its models.
    await eventually(() => terminal.press("Enter").then(() => server.chats.length > 0));
    await terminal.waitFor("Answer from main");
    await eventually(() => server.chats.length > 1, undefined, 15_000);
    const titles = server.chats.filter((body) => body.includes("Write a title"));
    expect(titles.map((body) => JSON.parse(body).model)).toEqual(["main"]);
  });
});
