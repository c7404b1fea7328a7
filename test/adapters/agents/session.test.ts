import { afterEach, beforeEach, describe, expect, test } from "bun:test";
import { join } from "node:path";
import * as v from "valibot";
import { AgentSettings } from "../../../src/adapters/agent/settings.ts";
import { Events } from "../../../src/support/events.ts";
import { TOOLS } from "../../helpers/app.ts";
import { manifest } from "../../helpers/manifest.ts";
import { User, writeFiles } from "../../helpers/user.ts";

const KEY = "real-secret-of-the-provider";
const STAND_IN = "http://127.0.0.1:7000";
const NETWORK = { isLocked: true, addressOf: (port) => `host.test:${port}`, standIn: () => STAND_IN };
const original = { ...process.env };

let user: User;
let told: string[];
const events = new Events(({ message }) => told.push(message));
const writeHome = (files) => writeFiles(user.home, files);
const setEnvironment = (env) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
};

beforeEach(() => {
  user = new User();
  told = [];
  setEnvironment({ HOME: user.home, PATH: "" });
});
afterEach(() => {
  setEnvironment(original);
  user[Symbol.dispose]();
});

function load(name: string, settings = {}, request = {}) {
  const all = { [name]: v.parse(AgentSettings, settings) };
  return TOOLS.load({ name, packs: [], hostVariables: [], ...request }, all, { events });
}

async function preflight(name: string, launch = {}) {
  await (await load(name)).preflight({ launch: { mode: "prompt", passthrough: [], ...launch }, folders: [] });
}

async function prepare(name: string, { keys = "host", launch = {}, settings = {} } = {}) {
  const session = await (await load(name, settings)).prepare({
    launch: { mode: "prompt", passthrough: [], ...launch },
    keys,
    project: { hostRoot: user.project, containerRoot: "/home/patchlab/workspace", folder: "" },
    note: () => "Set-up failed",
  });
  const { files, environment } = await session.delivery(NETWORK);
  const everything = JSON.stringify([environment, [...files.keys()].map((path) => [path, files.text(path)])]);
  return { ...session, files, environment, everything, server: session.needs.modelServers[0] };
}

describe.each([
  ["claude", ".claude/.credentials.json", "claude setup-token"],
  ["gemini", ".gemini/oauth_creds.json", "GEMINI_API_KEY"],
])("%s with only its stored login", (name, path, advice) => {
  beforeEach(() =>
    writeHome({ [path]: { accessToken: "real-secret" }, ".claude.json": { primaryApiKey: "real-secret" } }),
  );

  test("is refused a run, and told how to sign in", async () => {
    const error = await preflight(name).catch((error) => error);
    expect(error.message).toContain("never reads its stored login");
    expect(error.hints.join("\n")).toMatch(new RegExp(`${advice}.*sign in inside`, "s"));
  });

  test("gets a TUI to sign in to, which the proxy does not stand between", async () => {
    await preflight(name, { mode: "interactive" });
    expect(told.join()).toContain("sign in inside");
    const { everything, needs } = await prepare(name, { keys: "copy", settings: { copy_secret_files: true } });
    expect(everything).not.toContain("real-secret");
    expect(needs.isMetered).toBe(false);
    expect(needs.ownUrls).not.toEqual([]);
  });
});

describe("Claude Code", () => {
  test("a subscription's token is announced, held on the host, and has no price", async () => {
    process.env.CLAUDE_CODE_OAUTH_TOKEN = KEY;
    await preflight("claude");
    expect(told.join()).toContain("your subscription");
    const { server, environment } = await prepare("claude", { launch: { model: "claude-opus-4-8" } });
    const pricing = { providers: [], plannedModels: ["claude-opus-4-8"] };
    expect(server).toMatchObject({ origin: "https://api.anthropic.com", pricing });
    expect(server.keys).toMatchObject([{ value: KEY, placeholder: environment.CLAUDE_CODE_OAUTH_TOKEN }]);
  });

  test("the settings' variables win, with a gateway's own header, in a file as an editor saves it", async () => {
    Object.assign(process.env, { ANTHROPIC_BASE_URL: "https://shell.test", CLAUDE_CODE_SSE_PORT: "1", OTHER: "x" });
    const env = {
      ANTHROPIC_BASE_URL: "http://localhost:4000/anthropic/",
      ANTHROPIC_AUTH_TOKEN: KEY,
      ANTHROPIC_CUSTOM_HEADERS: "X-Team: blue\nX-Gateway-Key: real-secret-of-the-gateway",
      DEPLOY_TOKEN: "real-secret-of-the-pipeline",
      PATH: "/opt/homebrew/bin",
    };
    writeHome({ ".claude/settings.json": `\uFEFF// real-secret-in-a-comment\r\n${JSON.stringify({ env })}\r\n` });
    const { server, environment, everything, leftOut, needs } = await prepare("claude");
    expect(environment.ANTHROPIC_BASE_URL).toBe(`${STAND_IN}/anthropic`);
    expect(needs.hostPorts).toMatchObject([{ host: "localhost", port: 4000 }]);
    expect(server.keys[1]).toMatchObject({ value: "real-secret-of-the-gateway", headers: ["x-gateway-key"] });
    expect(environment.ANTHROPIC_CUSTOM_HEADERS).toBe(`X-Team: blue\nX-Gateway-Key: ${server.keys[1].placeholder}`);
    expect(leftOut).toEqual(["DEPLOY_TOKEN"]);
    expect(everything).not.toMatch(/real-secret|homebrew|SSE_PORT|OTHER/);
  });

  test("scripts come along with their imports, and what cannot is named", async () => {
    const hook = (command) => [{ hooks: [{ type: "command", command }] }];
    writeHome({
      "own/settings.json": {
        apiKeyHelper: "pass show key",
        hooks: { Stop: hook(`node "${user.home}/tools/stop.js" --now`), Start: hook(`sh ${user.project}/start.sh`) },
      },
      "own/skills/deploy/.env": "TOKEN=real-secret",
      "tools/stop.js": 'require("./shared.js")',
      "tools/shared.js": "",
    });
    process.env.CLAUDE_CONFIG_DIR = join(user.home, "own");
    const { files, everything } = await prepare("claude", { keys: "copy" });
    const tools = join(".patchlab/host", user.home, "tools");
    expect(JSON.parse(files.text(".claude/settings.json")).hooks).toEqual({
      Stop: hook(`node "/home/patchlab/${tools}/stop.js" --now`),
      Start: hook("sh /home/patchlab/workspace/start.sh"),
    });
    expect(files.has(`${tools}/shared.js`)).toBe(true);
    expect(everything).not.toMatch(/real-secret|pass show/);
    expect(told).toEqual([expect.stringContaining("apiKeyHelper"), expect.stringContaining("deploy/.env")]);
  });

  test("an MCP server's credentials are known wherever they stand, and its references are not", async () => {
    Object.assign(process.env, { ANTHROPIC_API_KEY: KEY, TRACKER: "real-secret-variable" });
    const mcpServers = {
      // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code fills it in.
      web: { url: "https://tracker.test/mcp", headers: { Authorization: "Bearer ${TRACKER}" } },
      local: { command: "db", args: ["--password", "real-secret-word", "postgres://me:real-secret-url@db.test"] },
    };
    writeHome({ ".claude.json": { projects: { [user.project]: { mcpServers } } } });
    const { credentials } = await prepare("claude", { keys: "copy" });
    expect(new Set(credentials)).toEqual(new Set([KEY, "real-secret-variable", "real-secret-word", "real-secret-url"]));
    const { everything, leftOut, needs } = await prepare("claude");
    expect(everything).not.toContain("real-secret");
    expect([leftOut, needs.ownUrls]).toEqual([["TRACKER", "mcp.local.args"], ["https://tracker.test/mcp"]]);
  });

  test.each([
    { env: { GITHUB_PERSONAL_ACCESS_TOKEN: "$WORK" } },
    { args: ["--token", "$WORK"] },
    { args: ["--token=$WORK"] },
    { url: "https://me:$WORK@tracker.test/mcp" },
  ])("a variable is a credential by where it goes: %j", async (server) => {
    process.env.WORK = "correct horse battery";
    const braced = JSON.stringify(server).replace(/\$(WORK)/, "$${$1}");
    writeHome({ ".claude.json": `{ "mcpServers": { "tracker": ${braced} } }` });
    expect((await prepare("claude", { keys: "copy" })).credentials).toEqual(["correct horse battery"]);
    const { everything, leftOut } = await prepare("claude");
    expect(everything).not.toContain("horse");
    expect(leftOut).toEqual(["WORK"]);
  });

  test("a cloud platform is never exchanged for Anthropic's own API", async () => {
    Object.assign(process.env, { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_API_KEY: KEY });
    const { environment, server } = await prepare("claude");
    expect([environment.CLAUDE_CODE_USE_BEDROCK, server]).toEqual(["1", undefined]);
  });
});

describe("Codex", () => {
  const configOf = ({ files }) => Bun.TOML.parse(files.text(".codex/config.toml"));

  test("a profile chooses the provider, whose key's name is no credential", async () => {
    Object.assign(process.env, { GATEWAY_API_KEY: KEY, TENANT: "real-secret-tenant" });
    writeHome({
      ".codex/config.toml": `model_instructions_file = "base.md"
        [model_providers.gateway]
        base_url = "https://gateway.test/v1"
        env_key = "GATEWAY_API_KEY"
        env_http_headers = { X-Tenant = "TENANT" }`,
      ".codex/base.md": "Be brief",
      ".codex/work.config.toml": 'model_provider = "gateway"',
    });
    const launch = { mode: "interactive", passthrough: ["-p", "work", "--search"] };
    const session = await prepare("codex", { launch });
    expect(configOf(session)).toMatchObject({
      model_provider: "gateway",
      model_instructions_file: "/home/patchlab/.codex/base.md",
      model_providers: { gateway: { base_url: `${STAND_IN}/v1`, env_key: "GATEWAY_API_KEY" } },
    });
    expect(session.server.keys.map(({ value }) => value)).toEqual([KEY, "real-secret-tenant"]);
    expect([session.leftOut, session.files.text(".codex/base.md")]).toEqual([[], "Be brief"]);
    expect(session.everything).not.toContain("real-secret");
    expect((await session.interactiveCommand()).slice(2)).toEqual(["--search"]);

    delete process.env.GATEWAY_API_KEY;
    await expect(preflight("codex", launch)).rejects.toThrow("provider gateway has no key");
  });

  test("a ChatGPT login wins over OPENAI_API_KEY, and stays on the host even when keys are copied", async () => {
    process.env.OPENAI_API_KEY = KEY;
    const tokens = { access_token: "real-secret-access", refresh_token: "real-secret-refresh", account_id: "me" };
    writeHome({ ".codex/auth.json": { OPENAI_API_KEY: null, tokens } });
    const session = await prepare("codex", { keys: "copy" });
    expect(session.everything + JSON.stringify(session.needs)).not.toContain("real-secret");
    expect(session.server).toMatchObject({
      origin: "https://chatgpt.com",
      logins: [{ basePath: "/backend-api/codex" }],
    });
    expect(configOf(session).model_providers.patchlab.http_headers).toEqual({ "ChatGPT-Account-ID": "me" });
  });
});

test("Gemini CLI takes its key from its own .env, and says so to a user of the Google login", async () => {
  writeHome({
    ".gemini/.env": `export GEMINI_API_KEY="${KEY}"\r\n`,
    ".gemini/settings.json": { security: { auth: { selectedType: "oauth-personal" } } },
  });
  await preflight("gemini");
  expect(told.join()).toContain("runs on GEMINI_API_KEY");
  const { server, everything } = await prepare("gemini");
  expect(server.keys).toMatchObject([{ value: KEY }]);
  expect(everything).not.toMatch(/real-secret|oauth-personal/);
});

describe.each([
  ["claude", ".claude/settings.json", ".claude/CLAUDE.md"],
  ["codex", ".codex/config.toml", ".codex/AGENTS.md"],
  ["gemini", ".gemini/settings.json", ".gemini/GEMINI.md"],
])("%s", (name, config, instructions) => {
  test("has the note after the user's instructions, in the TUI alone", async () => {
    writeHome({ [instructions]: "Mine" });
    const textIn = async (options) => (await prepare(name, options)).files.text(instructions);
    const launch = { mode: "interactive" };
    expect(await textIn({ launch })).toBe("Mine\n\nSet-up failed");
    expect(await textIn({})).toBe("Mine");
    expect(await textIn({ launch, settings: { copy_host_configuration: false } })).toBe("Set-up failed");
  });

  test("does not start on a broken config, which is not quoted, and still lets the user in", async () => {
    writeHome({ [config]: '{ "key" = real-secret' });
    const { message } = await preflight(name).catch((error) => error);
    expect(message).toContain(config);
    expect(message).not.toContain("real-secret");
    expect((await prepare(name, { launch: { mode: "none" } })).everything).not.toContain("real-secret");
  });

  test("refuses a profile, a pack and a flag that is ours", async () => {
    await expect(preflight(name, { agent: "build" })).rejects.toThrow("Profiles are for OpenCode");
    await expect(load(name, {}, { packs: ["python"] })).rejects.toThrow("Packs are for OpenCode");
    const passthrough = [name === "codex" ? "--json" : "--output-format=json"];
    await expect(preflight(name, { passthrough })).rejects.toThrow("--passthrough cannot carry");
  });

  test("leaves its name to a manifest, listed or stored", async () => {
    writeHome({ ".patchlab/tools/mine.yaml": manifest({ name }) });
    const entry = (await TOOLS.list([], events)).find((entry) => entry.name === name);
    expect([entry.origin, told]).toEqual(["user", []]);
    expect((await load(name, {}, { manifest: entry.manifest, version: "manifest 0" })).image.title).toBe("Echo");
  });
});
