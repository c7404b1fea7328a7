import { expect, test } from "bun:test";
import { holdLogins } from "../../../src/adapters/opencode/credentials/held-logins.ts";
import { borrowLogins } from "../../../src/adapters/opencode/credentials/lent-logins.ts";
import { findLoginServers } from "../../../src/adapters/opencode/providers/login-servers.ts";
import type { App } from "../../../src/sandbox/app.ts";
import { borrowLogin } from "../../../src/sandbox/network/borrow-login.ts";
import type { SandboxRecord } from "../../../src/sandbox/state/record.ts";
import { LockedSandbox } from "../../../src/sandbox/state/sandbox.ts";
import { SandboxStore } from "../../../src/sandbox/state/store.ts";
import { CONFIG, LOGINS, sessionOf } from "../../helpers/session-config.ts";
import { User } from "../../helpers/user.ts";

const LOGIN = { type: "oauth", access: "real-access", refresh: "real-refresh", expires: 1 };
const MCP_LOGINS = ".local/share/opencode/mcp-auth.json";

test("a login that the host cannot renew is with one sandbox at work at a time", async () => {
  const [first, second] = await Promise.all([SandboxStore.create(), SandboxStore.create()]);
  const sandboxOf = ({ store }: typeof first) =>
    LockedSandbox.unsaved(
      { engines: { open: () => ({ container() {} }) } } as unknown as App,
      { id: store.id } as SandboxRecord,
      new DisposableStack(),
    );
  const login = crypto.randomUUID();
  expect(await borrowLogin(sandboxOf(first), login)).toBeUndefined();
  expect(await borrowLogin(sandboxOf(first), login)).toBeUndefined();
  expect(await borrowLogin(sandboxOf(second), login)).toBe(first.store.id);
  first.held[Symbol.dispose]();
  expect(await borrowLogin(sandboxOf(second), login)).toBeUndefined();
  second.held[Symbol.dispose]();
  await Promise.all([first.store.remove(), second.store.remove()]);
});

test("a second sandbox gets no refresh token, and is refused if its model needs one", async () => {
  using user = new User();
  const lasting = { ...LOGIN, refresh: LOGIN.access, expires: 0 };
  const accounts = { expired: LOGIN, fresh: { ...LOGIN, expires: Date.now() + 3600_000 }, "github-copilot": lasting };
  const asSecond = async (model: string) => {
    const session = await sessionOf(user, { [LOGINS]: accounts, [CONFIG]: { model } }, {}, {}, { mode: "prompt" });
    return borrowLogins({ ...session, request: { ...session.request, borrowLogin: async () => "3f2a" } });
  };
  expect((await asSecond("fresh/m")).logins.accounts).toEqual({
    fresh: { ...accounts.fresh, refresh: "" },
    "github-copilot": lasting,
  });
  await expect(asSecond("expired/m")).rejects.toThrow("sandbox 3f2a is at work with your expired login");
});

test("with --pure, a login that the host renews comes without its refresh token", async () => {
  using user = new User();
  const asPure = async (openai: object) => {
    const files = { [LOGINS]: { openai, plugin: LOGIN }, [CONFIG]: { model: "openai/m" } };
    return borrowLogins(holdLogins(await sessionOf(user, files, {}, {}, { mode: "prompt", passthrough: ["--pure"] })));
  };
  const fresh = { ...LOGIN, expires: Date.now() + 3600_000 };
  expect((await asPure(fresh)).logins.accounts).toEqual({ openai: { ...fresh, refresh: "" }, plugin: LOGIN });
  await expect(asPure(LOGIN)).rejects.toThrow("only this machine may renew your openai login");
});

test("an MCP login goes only to the URL that it is for, and never into the sandbox", async () => {
  using user = new User();
  const entry = {
    tokens: { accessToken: "real-access", refreshToken: "real-refresh" },
    serverUrl: "https://notes.test/mcp",
  };
  const mcp = { notes: { url: entry.serverUrl }, moved: { url: entry.serverUrl } };
  const files = { [CONFIG]: { mcp }, [MCP_LOGINS]: { notes: entry, moved: entry, unused: entry } };
  const session = await sessionOf(user, files, {}, { mcp: { moved: { url: "https://elsewhere.test/mcp" } } });
  const held = holdLogins(session);
  expect([findLoginServers(held).map(({ origin }) => origin), held.logins.mcp]).toEqual([["https://notes.test"], {}]);
  expect(findLoginServers(holdLogins({ ...session, request: { ...session.request, keys: "host" } }))).toEqual([]);
});
