import { expect, test } from "bun:test";
import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { applyPlan, overallStatus, planInstall, planUninstall } from "../../src/opencode/owned-files.ts";
import { User } from "../helpers/user.ts";

const RECORD = ".opencode/.patchlab/owned/sample.json";

const owned = (user, files, folder = ".opencode") => ({ owner: "sample", folder: join(user.project, folder), files });
const summary = (plan) => plan.files.map(({ name, status, action }) => `${name} ${status} ${action}`);

async function carryOut(user, planning) {
  const plan = await planning;
  return { plan, backups: await applyPlan(plan, user.env) };
}
const install = (user, files, options?) => carryOut(user, planInstall(owned(user, files), options));
const uninstall = (user, files, options?) => carryOut(user, planUninstall(owned(user, files), options));

test("planning writes nothing, and a second installation has nothing to do", async () => {
  using user = new User();
  const files = { "agents/é.md": "one\n" };
  expect(overallStatus(await planInstall(owned(user, files)))).toBe("missing");
  expect(readdirSync(user.project)).toEqual([]);
  await install(user, files);
  expect(user.read(".opencode/agents/é.md")).toBe("one\n");
  const again = await planInstall(owned(user, files));
  expect([overallStatus(again), again.changes]).toEqual(["current", []]);
});

test("an upgrade replaces and removes our files, and keeps the user's", async () => {
  using user = new User();
  await install(user, { "a.md": "1", "b.md": "1", "old/c.md": "1" });
  user.write({ ".opencode/b.md": "mine", ".opencode/d.md": "mine" });
  const { plan } = await install(user, { "a.md": "2", "b.md": "2", "d.md": "2" });
  expect(summary(plan)).toEqual([
    "a.md outdated update",
    "b.md edited keep",
    "d.md edited keep",
    "old/c.md outdated remove",
  ]);
  expect(plan.changes[0]).toEqual({ path: join(user.project, ".opencode/a.md"), before: "1", after: "2" });
  expect(["a", "b", "d"].map((name) => user.read(`.opencode/${name}.md`))).toEqual(["2", "mine", "mine"]);
  expect(existsSync(join(user.project, ".opencode/old"))).toBe(false);
});

test("force backs an edited file up, and never removes one that was not ours", async () => {
  using user = new User();
  const files = { "a.md": "1", "b.md": "1" };
  user.write({ ".opencode/b.md": "never ours" });
  await install(user, files);
  user.write({ ".opencode/a.md": "mine" });
  expect(summary((await uninstall(user, files)).plan)).toEqual(["a.md edited keep"]);
  const { backups } = await uninstall(user, files, { force: true });
  expect(backups.map(({ savedAs }) => user.read(savedAs))).toEqual(["mine"]);
  expect(readdirSync(join(user.project, ".opencode"))).toEqual(["b.md"]);

  const forced = await install(user, files, { force: true });
  expect([user.read(".opencode/b.md"), user.read(forced.backups[0].savedAs)]).toEqual(["1", "never ours"]);
});

test("a moved folder whose files gained a BOM and CRLF is still ours", async () => {
  using user = new User();
  await install(user, { "a.md": "one\ntwo\n" });
  for (const path of [RECORD, ".opencode/a.md"]) {
    user.write({ [path]: `\uFEFF${user.read(path).replaceAll("\n", "\r\n")}` });
  }
  renameSync(join(user.project, ".opencode"), join(user.project, "moved"));
  expect((await planInstall(owned(user, { "a.md": "one\ntwo\n" }, "moved"))).changes).toEqual([]);
  expect(overallStatus(await planInstall(owned(user, { "a.md": "three\n" }, "moved")))).toBe("outdated");
});

test("symlinked files and folders stay symlinks", async () => {
  using user = new User();
  for (const folder of ["dotfiles/agents", ".opencode"]) mkdirSync(join(user.project, folder), { recursive: true });
  symlinkSync("../dotfiles/agents", join(user.project, ".opencode/agents"));
  symlinkSync("../dotfiles/a.md", join(user.project, ".opencode/a.md"));
  await install(user, { "a.md": "1", "agents/b.md": "2" });
  expect([user.read("dotfiles/a.md"), user.read("dotfiles/agents/b.md")]).toEqual(["1", "2"]);
  await uninstall(user, {});
  expect(lstatSync(join(user.project, ".opencode/agents")).isSymbolicLink()).toBe(true);
  expect(readdirSync(join(user.project, "dotfiles/agents"))).toEqual([]);
});

test("a file edited after planning stops the whole plan", async () => {
  using user = new User();
  const plan = await planInstall(owned(user, { "a.md": "1", "b.md": "1" }));
  user.write({ ".opencode/b.md": "mine" });
  await expect(applyPlan(plan, user.env)).rejects.toThrow("b.md changed while");
  expect(readdirSync(join(user.project, ".opencode"))).toEqual(["b.md"]);
});

test.each([
  ["<<<<<<< HEAD", "is damaged"],
  [{ format_version: 1, files: { "../README.md": "0" } }, "a path leaves the folder"],
  [{ format_version: 2 }, "newer patchlab"],
])("the record %j is refused", async (record, message) => {
  using user = new User();
  user.write({ [RECORD]: record });
  await expect(planUninstall(owned(user, {}))).rejects.toThrow(message);
});

test("any row of upgrades, then uninstalling, leaves nothing", async () => {
  const release = fc.dictionary(fc.constantFrom("a.md", "x/b.md", "x/y/c.md", "ü/d.md"), fc.string());
  const property = fc.asyncProperty(fc.array(release, { maxLength: 4 }), async (releases) => {
    using user = new User();
    for (const files of releases) {
      await install(user, files);
      for (const [name, text] of Object.entries(files)) expect(user.read(`.opencode/${name}`)).toBe(text);
    }
    await uninstall(user, {});
    expect(readdirSync(user.project)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
