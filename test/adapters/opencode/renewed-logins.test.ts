import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { returnLogins, stageLogins } from "../../../src/adapters/opencode/credentials/renewed-logins.ts";
import { OPENCODE_1 } from "../../../src/adapters/opencode/dialects/opencode-1.ts";
import type { Runner } from "../../../src/support/runner.ts";
import { NO_EVENTS } from "../../helpers/app.ts";
import { User, writeFiles } from "../../helpers/user.ts";

const PATH = ".local/share/opencode/auth.json";
const tokenOf = (sub: string) => `head.${Buffer.from(JSON.stringify({ sub })).toString("base64url")}.signature`;
const STAGED = { type: "oauth", access: tokenOf("me"), refresh: "first", expires: 1, accountId: "me" };
const RENEWED = { ...STAGED, refresh: "second", expires: 2 };
const CHANGED = { ...STAGED, refresh: "the host's own" };

test.each([
  ["a renewal returns, with its tokens alone", STAGED, { ...RENEWED, enterpriseUrl: "elsewhere.test" }, RENEWED],
  ["another account id stays inside", STAGED, { ...RENEWED, accountId: "other" }, STAGED],
  ["another subject stays inside", STAGED, { ...RENEWED, access: tokenOf("other") }, STAGED],
  ["an older token stays inside", STAGED, { ...RENEWED, expires: 0 }, STAGED],
  ["a login that the host has changed is kept", CHANGED, RENEWED, CHANGED],
])("%s", async (_name, onHost, inside, expected) => {
  using user = new User();
  writeFiles(user.home, { [PATH]: { openai: onHost, other: { type: "api", key: "kept" } } });
  await stageLogins(user.root, { openai: STAGED });
  const container = { pipe: async () => JSON.stringify({ openai: inside }) } as unknown as Runner;
  await returnLogins(container, user.root, { dialect: OPENCODE_1, events: NO_EVENTS }, { HOME: user.home });
  expect(JSON.parse(user.read(join(user.home, PATH)))).toEqual({
    openai: expected,
    other: { type: "api", key: "kept" },
  });
});

test("only logins that can be renewed are kept in the archive", async () => {
  using user = new User();
  await stageLogins(user.root, { openai: STAGED, other: { type: "api", key: "not kept" } });
  expect(JSON.parse(user.read(join(user.root, "auth.json")))).toEqual({ openai: STAGED });
  expect(statSync(join(user.root, "auth.json")).mode & 0o777).toBe(0o600);
});

test("the folder of staged logins is private", async () => {
  using user = new User();
  const folder = join(user.root, "staging");
  await stageLogins(folder, { openai: STAGED });
  expect(statSync(folder).mode & 0o777).toBe(0o700);
});
