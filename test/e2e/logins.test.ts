// Logins that renew themselves, with a refresh token that works once, and the hard cap on top of one.

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { TOKENS } from "../../scripts/protocols/protocol.ts";
import { HOSTS, hostedProviders } from "../helpers/hosted.ts";
import { SingleUseIssuer } from "../helpers/issuer.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { webServer } from "../proxy/fixture.ts";

const DATA = ".local/share/opencode";
const MODEL = "openai/gpt-6-luna";
const EXPIRED = { type: "oauth", access: "real-access-0", refresh: "real-refresh-0", expires: 1 };
const SEARCH = `grep -rlE 'real-(access|refresh)' ~ /tmp || true`;

/** It names its own issuer, as the MCP specification says. */
function startMcpServer() {
  const issuer = new SingleUseIssuer();
  const methods: string[] = [];
  const server = webServer(async (request): Promise<Response> => {
    const { origin, pathname } = new URL(request.url);
    if (pathname === "/.well-known/oauth-protected-resource/mcp")
      return Response.json({ resource: `${origin}/mcp`, authorization_servers: [`${origin}/auth`] });
    if (pathname === "/.well-known/oauth-authorization-server/auth")
      return Response.json({ token_endpoint: `${origin}/auth/renew` });
    if (pathname === "/auth/renew") return issuer.renew(request);
    if (!issuer.accepts(request)) return new Response("", { status: 401 });
    if (request.method !== "POST") return new Response("", { status: 405 });
    const { id, method, params } = (await request.json()) as { id?: number; method: string; params?: object };
    methods.push(method);
    const serverInfo = { name: "notes", version: "1" };
    const result = method === "initialize" ? { ...params, capabilities: { tools: {} }, serverInfo } : { tools: [] };
    return id === undefined ? new Response("", { status: 202 }) : Response.json({ jsonrpc: "2.0", id, result });
  });
  return { ...server, url: `${server.url}/mcp`, issuer, methods };
}

async function signedInUser(user: SandboxUser, mcpUrl: string) {
  const hosted = await hostedProviders(HOSTS, user.model);
  Object.assign(user.env, hosted.env);
  user.writeHome({
    ".config/opencode/opencode.json": { model: MODEL, mcp: { notes: { type: "remote", url: mcpUrl } } },
  });
  return hosted;
}

/** Asks for a reply as the sandbox's shell can: at the stand-in, with the placeholder. */
function askChatGpt(model = "gpt-6-luna") {
  const standIn = `grep -ohE '"https://chatgpt.com":"[^"]+' ~/.config/opencode/plugins/patchlab-stand-ins.js | cut -d'"' -f4`;
  const placeholder = `grep -aohE 'patchlab-placeholder-\\w+-key' ~/${DATA}/auth.json | head -1`;
  const body = JSON.stringify({ model, input: [{ role: "user", content: "Hello" }] });
  return `curl -s "$(${standIn})/backend-api/codex/responses" -H "authorization: Bearer $(${placeholder})" -d '${body}'`;
}

test("eight sandboxes on an expired login cause one renewal, and the host stays signed in", async () => {
  await using user = await SandboxUser.start(1);
  using mcp = startMcpServer();
  using hosted = await signedInUser(user, mcp.url);
  const tokens = { accessToken: EXPIRED.access, refreshToken: EXPIRED.refresh, expiresAt: 1 };
  user.writeHome({
    [`${DATA}/auth.json`]: { openai: { ...EXPIRED, accountId: "me" }, other: { type: "api", key: "stays-as-it-is" } },
    [`${DATA}/mcp-auth.json`]: { notes: { tokens, clientInfo: { clientId: "client" }, serverUrl: mcp.url } },
  });
  // OpenCode takes seconds to start, so it runs in two of them. A shell asks in the others, while it renews.
  const ids: string[] = [];
  while (ids.length < 6) ids.push(await user.idle());
  const compared = user.patchlab(
    "compare",
    "--image",
    BASE_IMAGE,
    "-p",
    "Hello",
    "--with",
    `${MODEL},openai/gpt-6-sol`,
    "--jobs=2",
    "--json",
  );
  await Promise.race([hosted.issuer.asked, compared]);
  const asked = await Promise.all(ids.map((id) => user.succeed("exec", id, "--", "sh", "-c", askChatGpt())));

  const { stdout, stderr } = await compared;
  expect(stdout.match(/Answer from gpt-6/g), stderr).toHaveLength(2);
  for (const reply of asked) expect(reply).toContain("response.completed");
  expect([hosted.issuer.renewals.length, mcp.issuer.renewals]).toEqual([
    1,
    [{ grant_type: "refresh_token", refresh_token: EXPIRED.refresh, client_id: "client", resource: mcp.url }],
  ]);
  expect(mcp.methods).toContain("tools/list");
  const stored = (name: string) => JSON.parse(user.read(join(user.home, DATA, name)));
  expect(stored("auth.json")).toMatchObject({
    openai: { ...hosted.issuer.tokens, accountId: "me" },
    other: { key: "stays-as-it-is" },
  });
  expect(stored("mcp-auth.json").notes.tokens.refreshToken).toBe(mcp.issuer.tokens.refresh);
  expect(await user.succeed("exec", ids[0] ?? "", "--", "sh", "-c", SEARCH)).toBe("");
});

test("OpenCode 2's logins are renewed in the host's database, and a shell's loop stops at the cap", async () => {
  const loop = `run: for i in $(seq 30); do ${askChatGpt().replace("auth.json", "opencode.db*")}; done`;
  await using user = await SandboxUser.start(2);
  using mcp = startMcpServer();
  using hosted = await signedInUser(user, mcp.url);
  const server = `mcp_${Bun.SHA1.hash(`notes\0${mcp.url}`, "hex").slice(0, 16)}`;
  const accounts = [
    ["openai", { methodID: "chatgpt-browser", metadata: { accountID: "me" } }],
    [server, { methodID: server, metadata: { serverUrl: mcp.url, client: { client_id: "client" } } }],
  ].map(([integrationID, more], index) => ({
    id: `cred_${index}`,
    integrationID,
    label: "default",
    active: true,
    value: { ...EXPIRED, ...(more as object) },
  }));
  await user.opencode(["auth", "import", "--standalone"], { input: JSON.stringify(accounts) });

  expect(await user.create("-p", "Hello")).toMatchObject({ stdout: "Answer from gpt-6-luna\n" });
  expect(mcp.methods).toContain("tools/list");
  using database = new Database(join(user.home, DATA, "opencode.db"));
  const stored = database.query("SELECT value ->> 'refresh' FROM credential").values();
  expect(stored.flat()).toEqual(["real-refresh-1", "real-refresh-1"]);

  const earlier = user.model.requests.length;
  const { exitCode, stderr } = await user.patchlab("resume", "--network=locked", "--max-tokens=600", "-p", loop);
  expect(stderr).toMatch(/The cap is hard.*reached --max-tokens 600/s);
  expect([exitCode, user.model.requests.length - earlier]).toEqual([4, Math.ceil(600 / TOKENS.total)]);
  expect([hosted.issuer.renewals.length, mcp.issuer.renewals.length, await user.inside(SEARCH)]).toEqual([1, 1, ""]);
});
