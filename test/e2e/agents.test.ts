// One contract for every built-in agent. Each has one sandbox, which the tests take through its life in order.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import type { Major } from "../../scripts/environment/opencode.ts";
import type { ModelRequest, Reply } from "../../scripts/scripted-model.ts";
import { AGENT_KEY, useAgents } from "../helpers/agents.ts";
import { obey, SandboxUser } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";

/** Prints the files and processes that hold the text on stdin. */
const SEARCH = 'grep -rlasF -D skip -f - "$HOME" /tmp /etc /var /proc/[0-9]*/environ /proc/[0-9]*/cmdline || true';
const SKILL = "---\nname: brewing\ndescription: How to brew oolong\n---\nSteep it.\n";
const INSTRUCTIONS = "Always mention the heron.\n";
const HEADERS = { Authorization: "Bearer real-secret-of-the-tracker" };
const REPORT = ["--report", "../report.json"];

interface Subject {
  title: string;
  tool: string;
  major?: Major;
  model: string;
  /** What its TUI shows when it waits for a prompt. OpenCode's has tests of its own. */
  ready?: RegExp;
  configure(user: SandboxUser, mcpUrl: string): void;
}

const openCode = (major: Major): Subject => ({
  title: `OpenCode ${major}`,
  tool: "opencode",
  major,
  model: "scripted/other",
  configure(user, url) {
    user.configure({ mcp: { tracker: { type: "remote", url, headers: HEADERS } } });
    user.writeHome({
      ".config/opencode/AGENTS.md": INSTRUCTIONS,
      ".agents/skills/brewing/SKILL.md": SKILL,
      ".local/share/opencode/auth.json": {
        scripted: { type: "api", key: AGENT_KEY },
        subscribed: { type: "oauth", access: "real-secret-access", refresh: "real-secret-refresh", expires: 1 },
      },
    });
  },
});

const SUBJECTS: Subject[] = [
  openCode(1),
  openCode(2),
  {
    title: "Claude Code",
    tool: "claude",
    model: "other",
    ready: /bypass permissions on/,
    configure: (user, url) =>
      user.writeHome({
        ".claude/CLAUDE.md": "@~/notes/style.md\n",
        "notes/style.md": INSTRUCTIONS,
        ".claude/skills/brewing/SKILL.md": SKILL,
        ".claude/.credentials.json": { claudeAiOauth: { accessToken: "real-secret-stored-login" } },
        ".claude.json": {
          primaryApiKey: "real-secret-stored-key",
          mcpServers: { tracker: { type: "http", url, headers: HEADERS } },
        },
      }),
  },
  {
    title: "Codex CLI",
    tool: "codex",
    model: "other",
    ready: /other default · /,
    configure: (user, url) =>
      user.writeHome({
        ".codex/AGENTS.md": INSTRUCTIONS,
        ".agents/skills/brewing/SKILL.md": SKILL,
        ".codex/config.toml": `${user.read("../home/.codex/config.toml")}
          [mcp_servers.tracker]
          url = "${url}"
          required = true
          http_headers = { Authorization = "${HEADERS.Authorization}" }
          [model_providers.unused]
          experimental_bearer_token = "real-secret-unused"`,
      }),
  },
  {
    title: "Gemini CLI",
    tool: "gemini",
    model: "other",
    ready: />>loops.*1 MCP server.*Type your message/s,
    configure: (user, httpUrl) =>
      user.writeHome({
        ".gemini/GEMINI.md": INSTRUCTIONS,
        ".gemini/skills/brewing/SKILL.md": SKILL,
        ".gemini/oauth_creds.json": { access_token: "real-secret-stored-login" },
        ".gemini/settings.json": { model: { name: "main" }, mcpServers: { tracker: { httpUrl, headers: HEADERS } } },
      }),
  },
];

/** After a turn that got no answer, some agents send its prompt together with the next. So the last order counts. */
function script(request: ModelRequest): Reply {
  const { prompt, toolResults, messages } = request;
  const order = prompt.match(/Refuse|Loop|test -e mended|run: .*/g)?.at(-1) ?? "";
  if (order === "Refuse") return Response.json({ error: { code: 400, message: "Not today" } }, { status: 400 });
  if (order === "Loop") return { shell: `echo ${messages.length} >>loops` };
  if (order === "test -e mended") return toolResults.length === 0 ? { shell: "touch mended" } : { text: "Mended" };
  return obey({ ...request, prompt: order });
}

/** Like real ones on loopback, it refuses a name other than its own. */
function mcpServer() {
  const methods: string[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.method !== "POST" || request.headers.get("host") !== server.url.host)
        return new Response("", { status: 405 });
      const { id, method, params } = await request.json();
      methods.push(method);
      const results = {
        initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "tracker", version: "1" } },
        "tools/list": { tools: [{ name: "find", description: "Find", inputSchema: { type: "object" } }] },
      };
      if (id === undefined) return new Response(null, { status: 202 });
      const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "Unknown" } };
      return Response.json({ jsonrpc: "2.0", id, ...answer });
    },
  });
  return { url: `${server.url}mcp`, methods, [Symbol.dispose]: () => void server.stop(true) };
}

/** An Enter that comes hard upon the text is taken for part of a paste, so it is pressed until it works. */
async function submit(terminal: Terminal, text: string, result: RegExp) {
  await terminal.type(text);
  await terminal.waitFor(text);
  let screen = "";
  const hasWorked = async () => {
    await Bun.sleep(300);
    screen = await terminal.screen();
    return result.test(screen) || void (await terminal.press("Enter"));
  };
  await eventually(hasWorked, () => `${result} on this screen:\n${screen}`);
  return screen;
}

describe.each(SUBJECTS)("$title", ({ tool, major, model, ready, configure }) => {
  const stack = new AsyncDisposableStack();
  let user: SandboxUser;
  let mcp: ReturnType<typeof mcpServer>;
  const report = () => JSON.parse(user.read("../report.json"));
  const sent = (request?: ModelRequest) => JSON.stringify(request?.body);
  const logOf = async (session: number) =>
    Bun.JSONL.parse(await user.succeed("logs", "--json", "--session", String(session))).filter(({ kind }) =>
      ["prompt", "action", "text", "ended"].includes(kind),
    );

  beforeAll(async () => {
    user = stack.use(await SandboxUser.start(major ?? 1, script));
    mcp = stack.use(mcpServer());
    if (!major) stack.use(useAgents(user));
    configure(user, mcp.url);
  });
  afterAll(() => stack.disposeAsync());

  test("works in a locked sandbox, with the user's settings and a key that stays outside, until a check passes", async () => {
    user.writeHome({ "plan.txt": "The plan\n" });
    const task = ["-p", "- run: echo made | tee made", "--prompt-file", join(user.home, "plan.txt")];
    const flags = ["--network=locked", "--model", model, "--verify", "test -e mended", ...REPORT];
    const { stdout, stderr, exitCode } = await user.create("--tool", tool, ...task, ...flags);
    expect({ stderr, exitCode, stdout }).toMatchObject({ exitCode: 0, stdout: "Mended\n" });
    expect(stderr).toMatch(/> \w+ echo made \| tee made\n/);
    expect(stderr).toMatch(/Left out.*mcp.tracker/);
    expect(stderr).not.toContain("refused");

    const { requests } = user.model;
    expect(report()).toMatchObject({
      status: "passed",
      tokens: 110 * requests.length,
      attempts: [{ check: { passed: false } }, { check: { passed: true } }],
    });
    expect(await user.git("ls-tree", "--name-only", report().branch)).toBe("README.md\nmade\nmended");
    expect(requests.map(({ model }) => model)).toEqual(Array(4).fill("other"));
    for (const { headers } of requests) expect([...headers.values()].join()).toContain(AGENT_KEY);
    for (const text of ["the heron", "brewing", "plan.txt"]) expect(sent(requests[1])).toContain(text);
    expect(sent(requests[3])).toContain("tee made");
    expect(mcp.methods).toContain("tools/list");
    expect((await logOf(1))[1]).toMatchObject({ kind: "action", output: expect.stringMatching(/^made/) });

    const search = (input: string) => user.must([user.binary, "exec", "--", "sh", "-c", SEARCH], { input });
    expect(await search("real-secret")).toBe("");
    expect(await user.must(["docker", "inspect", ...(await user.containers())])).not.toContain("real-secret");
    expect(await search("patchlab-placeholder")).not.toBe("");
  });

  test("goes on with its conversation and model in a rebuilt container, until the cap stops it", async () => {
    await user.must(["docker", "rm", "--force", ...(await user.containers())]);
    const before = user.model.requests.length;
    const limits = ["--max-tokens", "300", "--timeout", "2m"];
    const { stderr, exitCode } = await user.patchlab("resume", "-p", "Loop", ...limits, ...REPORT);
    expect({ stderr, exitCode }).toMatchObject({ exitCode: 4 });
    const requests = user.model.requests.slice(before);
    expect(requests.map(({ model }) => model)).toEqual(Array(3).fill("other"));
    expect(sent(requests[0])).toContain("tee made");
    expect(report()).toMatchObject({ status: "over budget", tokens: 330 });
    expect(await user.git("show", `${report().branch}:loops`)).not.toBe("");
  });

  if (ready) {
    test("opens its TUI at the prompt, waits there, and has its work in the log", async () => {
      await using terminal = await Terminal.open(user);
      await terminal.enter('patchlab resume; echo "exit=$?"');
      await terminal.waitFor(ready);
      await submit(terminal, "run: expr 6000 + 42; exit 3", /Output:.*6042/s);
      await eventually(async () => (await user.inspect()).state === "waiting");
      const screen = await submit(terminal, "/quit", /exit=0/);
      expect(screen).not.toContain("refused");
      expect(sent(user.model.requests.at(-1))).toContain("tee made");
      expect(await logOf(3)).toEqual([
        expect.objectContaining({ kind: "prompt", text: "run: expr 6000 + 42; exit 3" }),
        expect.objectContaining({
          kind: "action",
          hasFailed: true,
          exitCode: 3,
          output: expect.stringMatching(/^6042/),
        }),
        expect.objectContaining({ kind: "text", text: expect.stringContaining("6042") }),
        expect.objectContaining({ kind: "ended", tokens: 220 }),
      ]);
    });

    test("with copied keys, saves its conversation without them", async () => {
      const answer = await user.succeed("resume", "--keys=copy", "-p", "run: sed s/^/seen:/ ~/.patchlab/environment");
      expect(sent(user.model.requests.at(-1))).toContain(AGENT_KEY);
      const saved = user.read(join((await user.inspect()).archive, "tool-state.tar"));
      expect(saved).toContain("seen:export");
      expect(answer + saved).not.toContain(AGENT_KEY);
    });
  }

  if (tool === "codex") {
    test("runs a model of OpenAI's, which calls its tools from JavaScript, on the host's ChatGPT login", async () => {
      const tokens = { access_token: "real-secret-access", refresh_token: "real-secret-refresh", account_id: "me" };
      user.writeHome({ ".codex/auth.json": { tokens } });
      const prompt = "run: grep -rl real-secret-[ar] ~/.codex/*.* ~/.patchlab; expr 6000 + 43";
      expect(await user.succeed("resume", "--model", "gpt-6.3-astra", "-p", prompt)).toMatch(/Output:\s*6043$/);
      const { headers, toolNames } = user.model.requests.at(-1);
      expect(toolNames).toContain("exec");
      expect(headers.toJSON()).toMatchObject({
        authorization: "Bearer real-secret-access",
        "chatgpt-account-id": "me",
      });
    });
  }

  test("fails with the provider's own error", async () => {
    const { stderr, exitCode } = await user.patchlab("resume", "-p", "Refuse", ...REPORT);
    expect({ stderr, exitCode }).toMatchObject({ exitCode: 1 });
    expect(report()).toMatchObject({ status: "failed", error: expect.stringContaining("Not today") });
  });
});
