import { expect, test } from "bun:test";
import { statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { saveRenewedLogins } from "../../src/proxy/logins/unsaved.ts";
import { Events } from "../../src/support/events.ts";
import type { HostLogin } from "../../src/support/host-login.ts";
import { SingleUseIssuer } from "../helpers/issuer.ts";
import { User } from "../helpers/user.ts";
import { openRoute, webServer } from "./fixture.ts";

const PLACEHOLDER = "patchlab-placeholder-login-key";
const jwt = (exp: number) => `head.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.signature`;

/** A login in the form of Codex's, behind a link, as a manager of dotfiles leaves it. */
async function signedIn(tokens: object, tokenUrl?: string) {
  const stack = new DisposableStack();
  const issuer = new SingleUseIssuer(50);
  const server = stack.use(
    webServer((request) => {
      if (request.url.endsWith("/token")) return issuer.renew(request);
      if (issuer.accepts(request)) return request.text().then((body) => new Response(`Got ${body}`));
      return new Response(`Not ${request.headers.get("authorization")}`, { status: 401 });
    }),
  );
  const folder = stack.use(new User()).home;
  const [path, target] = [join(folder, "auth.json"), join(folder, "real.json")];
  const stored = { tokens: { access: "real-access-0", refresh: "real-refresh-0", ...tokens }, other: "kept" };
  writeFileSync(target, `\uFEFF${JSON.stringify(stored)}`, { mode: 0o600 });
  symlinkSync(target, path);
  const login: HostLogin = {
    name: path,
    signIn: "tool login",
    store: { kind: "json", path },
    access: ["tokens", "access"],
    refresh: ["tokens", "refresh"],
    renewedAt: ["renewed"],
    issuer: { kind: "known", tokenUrl: tokenUrl ?? `${server.url}/token`, takesJson: true },
    parameters: { client_id: "client" },
  };
  const logins = [{ placeholder: PLACEHOLDER, basePath: "/api", login }];
  const route = stack.use(await openRoute({ kind: "model", origin: server.url, basePaths: [], keys: [], logins }));
  return {
    issuer,
    target,
    async ask(at = "/api/responses") {
      const headers = { authorization: `Bearer ${PLACEHOLDER}` };
      const reply = await fetch(route.url + at, { method: "POST", headers, body: "it" });
      return `${reply.status} ${await reply.text()}`;
    },
    [Symbol.dispose]: () => stack.dispose(),
  };
}

test.each([
  ["has expired", { access: jwt(1) }],
  ["the server refuses", {}],
])("a token that %s is renewed once for many requests, and written back", async (_name, tokens) => {
  using user = await signedIn(tokens);
  expect(await Promise.all(Array.from({ length: 8 }, () => user.ask()))).toEqual(Array(8).fill("200 Got it"));
  expect(user.issuer.renewals).toEqual([
    { grant_type: "refresh_token", refresh_token: "real-refresh-0", client_id: "client" },
  ]);
  expect(await Bun.file(user.target).json()).toEqual({
    tokens: user.issuer.tokens,
    other: "kept",
    renewed: expect.any(String),
  });
  expect(statSync(user.target).mode & 0o777).toBe(0o600);
});

test("a renewal that cannot be saved is used and told of, and saved as soon as it can be", async () => {
  using user = await signedIn({ access: jwt(1) });
  const before = await Bun.file(user.target).text();
  void user.issuer.asked.then(() => writeFileSync(user.target, ""));
  expect([await user.ask(), await user.ask()]).toEqual(["200 Got it", "200 Got it"]);
  const told: string[] = [];
  await saveRenewedLogins(new Events(({ message }) => told.push(message)));
  expect(told.join()).toMatch(/was renewed, but .*auth.json could not be written/);

  writeFileSync(user.target, before);
  expect([await user.ask(), user.issuer.renewals.length]).toEqual(["200 Got it", 1]);
  expect((await Bun.file(user.target).json()).tokens).toEqual(user.issuer.tokens);
});

test("a renewal that was not saved gives way to a new sign-in", async () => {
  using user = await signedIn({ access: jwt(1) });
  void user.issuer.asked.then(() => writeFileSync(user.target, ""));
  expect(await user.ask()).toBe("200 Got it");
  const anew = { tokens: { access: "other-access", refresh: "other-refresh" } };
  writeFileSync(user.target, JSON.stringify(anew));
  await saveRenewedLogins(new Events(() => {}));
  expect(await Bun.file(user.target).json()).toEqual(anew);
});

test("the token goes only to the login's part of the server", async () => {
  using user = await signedIn({});
  for (const path of ["/account", "/api-keys", "/api/../account", "/api/..%2Faccount"])
    expect(await user.ask(path)).toStartWith("401");
  expect(user.issuer.renewals).toEqual([]);
});

test("a dead login says how to sign in, is left as it is, and is not renewed for every 401", async () => {
  using user = await signedIn({ refresh: "spent" });
  const before = await Bun.file(user.target).text();
  expect(await user.ask()).toMatch(/^401 .*could not be renewed \(invalid_grant\).*tool login/);
  expect(await user.ask()).toBe(`401 Not Bearer ${PLACEHOLDER}`);
  expect([user.issuer.renewals.length, await Bun.file(user.target).text()]).toEqual([1, before]);
});

test("a refresh token is not sent in the clear", async () => {
  using user = await signedIn({ access: jwt(1) }, "http://issuer.test/token");
  expect(await user.ask()).toContain("is not encrypted");
});
