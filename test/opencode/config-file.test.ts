import { expect, test } from "bun:test";
import { chmodSync, lstatSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readConfigFile, readConfigForEditing, saveConfigChange } from "../../src/opencode/config-file.ts";
import { User } from "../helpers/user.ts";

test("finds the file that has precedence", async () => {
  using user = new User();
  const find = async (scope) =>
    (await readConfigForEditing({ scope, folder: user.project })).at(-1).path.slice(user.project.length + 1);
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
  const { text } = await readConfigFile(link);
  await saveConfigChange({ path: link, before: text, after: text.replace("0", "1") }, user.env);
  expect(user.read(real)).toBe('\uFEFF{ "a": 1 }');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
  const backups = [...new Bun.Glob("*/*").scanSync({ cwd: join(user.home, ".patchlab/backups"), absolute: true })];
  expect(backups.map((path) => [user.read(path), statSync(path).mode & 0o777])).toEqual([['\uFEFF{ "a": 0 }', 0o600]]);
});

test("text that is not UTF-8 is refused", async () => {
  using user = new User();
  user.write({ "opencode.json": Buffer.from("\uFEFF{}", "utf16le") });
  await expect(readConfigFile(join(user.project, "opencode.json"))).rejects.toThrow("is not UTF-8 text");
});
