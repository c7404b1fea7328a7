import { describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS } from "../helpers/user.ts";

const PLUGIN = `import { writeFileSync } from "node:fs";
import { first } from "./words.js";
import { second } from "more-words";
const mark = () => writeFileSync("/tmp/mark", first + second);
export default { id: "mark", server: async () => (mark(), {}), setup: () => void mark() };`;

/** Like the official SDKs' servers, it refuses any name but its own. */
function startMcpServer() {
  const methods: string[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request, { port }) {
      if (request.headers.get("host") !== `127.0.0.1:${port}`) return new Response("Invalid Host", { status: 403 });
      if (request.method !== "POST") return new Response(null, { status: 405 });
      const { id, method, params } = (await request.json()) as { id?: number; method: string; params?: object };
      methods.push(method);
      if (id === undefined) return new Response(null, { status: 202 });
      const greeting = { ...params, capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1" } };
      return Response.json({ jsonrpc: "2.0", id, result: method === "initialize" ? greeting : { tools: [] } });
    },
  });
  return { methods, url: server.url.href, [Symbol.dispose]: () => void server.stop(true) };
}

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("a linked plugin has its imports, a strict MCP server answers, and an npm plugin is not waited for", async () => {
    await using user = await SandboxUser.start(major);
    using mcp = startMcpServer();
    user.configure({
      plugin: ["plugin-that-is-not-installed"],
      mcp: { notes: { type: "remote", url: mcp.url } },
      ...(major === 2 ? { model: { providerID: "scripted", model: "other" } } : { model: "scripted/other" }),
    });
    user.writeHome({
      // Nothing listens there, as if the machine were offline.
      ".patchlab/configuration.yaml":
        "tool_configuration: { opencode: { environment: { npm_config_registry: 'http://127.0.0.1:1' } } }",
      ".config/opencode/.env": "TOKEN=stays-at-home",
      "dev/index.js": PLUGIN,
      "dev/words.js": 'export const first = "all ";',
      "dev/node_modules/more-words/package.json": { name: "more-words", type: "module", main: "index.js" },
      "dev/node_modules/more-words/index.js": 'export const second = "here";',
    });
    mkdirSync(join(user.openCodeConfig, "plugins"));
    symlinkSync(join(user.home, "dev/index.js"), join(user.openCodeConfig, "plugins/mark.js"));

    const look = 'run: cat /tmp/mark; echo " $npm_config_fetch_retries"; ! grep -rl stays-at-home ~/.config';
    const { stdout, stderr } = await user.create("-p", look);
    expect(stdout).toBe("Output: all here 0\n");
    expect(stderr).toContain(`Withheld as secret from your OpenCode configuration: ${user.openCodeConfig}/.env`);
    expect(user.model.requests[0]?.model).toBe("other");
    expect(mcp.methods).toContain("tools/list");
  });
});

test("a config that the agent broke can be mended from inside", async () => {
  await using user = await SandboxUser.start(2);
  await user.must(user.createCommand("-p", "run: echo '{ oops' >opencode.json"));
  const [id] = user.archives();
  expect(await user.patchlab("resume", "-p", "Hello")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(new RegExp(`opencode.json:1:3.*patchlab shell ${id}`, "s")),
  });
  expect((await user.patchlab("diff")).stdout).toContain("+{ oops");
  await user.must(["docker", "stop", "--timeout=0", ...(await user.containers())]);
  expect(await user.patchlab("exec", "--", "rm", "opencode.json")).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("warning: OpenCode cannot start with a broken config"),
  });
  expect((await user.patchlab("resume", "-p", "Hello")).stdout).toBe("Answer from main\n");
});
