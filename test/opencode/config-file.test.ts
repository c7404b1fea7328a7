import { expect, test } from "bun:test";
import { chmodSync, existsSync, lstatSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { editConfigFile, findConfigFile } from "../../src/opencode/config-file.ts";
import { editConfig } from "../../src/opencode/config-text.ts";
import { User } from "../helpers/user.ts";

const setting = (key) => (file) => editConfig(file, [{ path: [key], value: 1 }]);

test("finds the file that has precedence", async () => {
  using user = new User();
  const find = async (scope) => (await findConfigFile({ scope, folder: user.project })).slice(user.project.length + 1);
  user.write({ "config.json": {} });
  expect(await find("global")).toBe("opencode.json");
  user.write({ "opencode.json": {}, "opencode.jsonc": {}, ".opencode/opencode.json": {} });
  expect(await find("global")).toBe("opencode.jsonc");
  expect(await find("project")).toBe(".opencode/opencode.json");
});

test("writes through a symlink, keeps the BOM and the mode, and backs up privately", async () => {
  using user = new User();
  user.write({ "réal.json": '\uFEFF{ "a": 0 }' });
  const [real, link] = [join(user.project, "réal.json"), join(user.project, "opencode.json")];
  chmodSync(real, 0o640);
  symlinkSync("réal.json", link);
  await editConfigFile(link, setting("a"), { env: user.env });
  expect(user.read(real)).toBe('\uFEFF{ "a": 1 }');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
  const backups = [...new Bun.Glob("*/*").scanSync({ cwd: join(user.home, ".patchlab/backups"), absolute: true })];
  expect(backups.map((path) => [user.read(path), statSync(path).mode & 0o777])).toEqual([['\uFEFF{ "a": 0 }', 0o600]]);
});

test("edits at the same time all arrive", async () => {
  using user = new User();
  const path = join(user.project, "opencode.json");
  await Promise.all(["a", "b", "c"].map((key) => editConfigFile(path, setting(key), { env: user.env })));
  expect(JSON.parse(user.read(path))).toMatchObject({ a: 1, b: 1, c: 1 });
});

test("a dry run writes nothing, and text that is not UTF-8 is refused", async () => {
  using user = new User();
  const path = join(user.project, "opencode.json");
  expect((await editConfigFile(path, setting("a"), { dryRun: true, env: user.env })).after).toContain('"a": 1');
  expect([existsSync(path), existsSync(join(user.home, ".patchlab"))]).toEqual([false, false]);
  user.write({ "opencode.json": Buffer.from("\uFEFF{}", "utf16le") });
  await expect(editConfigFile(path, setting("a"), { env: user.env })).rejects.toThrow("is not UTF-8 text");
});
