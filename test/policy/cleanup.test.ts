import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

async function gc(user: LocalUser, ...flags: string[]) {
  const findings = JSON.parse(await user.succeed("gc", "--json", ...flags)).filter(({ kind }) => kind !== "image");
  return Object.fromEntries(findings.map(({ name, keptBecause }) => [name, keptBecause]));
}

test("gc removes a container that has no sandbox, and keeps recent sandboxes", async () => {
  await using user = await LocalUser.start();
  const [recent, orphan] = await Promise.all([user.idle(), user.idle()]);
  rmSync(join(user.state, orphan), { recursive: true });
  expect(await gc(user)).toEqual({ [`patchlab-${orphan}`]: null });
  expect([user.archives(), user.containers().map(({ name }) => name)]).toEqual([[recent], [`patchlab-${recent}`]]);
});

test("gc --dry-run lists what gc then removes, and removes nothing itself", async () => {
  await using user = await LocalUser.start();
  const [empty, orphan] = await Promise.all([user.idle(), user.idle()]);
  rmSync(join(user.state, orphan), { recursive: true });
  const garbage = { [empty]: null, [`patchlab-${orphan}`]: null };
  expect(await gc(user, "--older-than=0", "--dry-run")).toEqual(garbage);
  expect([user.archives(), user.containers().length]).toEqual([[empty], 2]);
  expect(await gc(user, "--older-than=0")).toEqual(garbage);
  expect([user.archives(), user.containers()]).toEqual([[], []]);
});

test("gc keeps work that no command has collected yet, until it is forced", async () => {
  await using user = await LocalUser.start();
  const id = await user.idle();
  await user.engine.container(`patchlab-${id}`).text(["touch", "workspace/uncollected"]);
  expect(await user.git("ls-tree", "--name-only", `patchlab/${id}`)).toBe("README.md");
  expect(await gc(user, "--older-than=0")).toEqual({ [id]: expect.stringContaining("not applied") });
  expect([user.archives(), user.containers().length]).toEqual([[id], 1]);
  expect(await gc(user, "--older-than=0", "--force")).toEqual({ [id]: null });
});

test("with several sandboxes, a command needs the start of an id", async () => {
  await using user = await LocalUser.start();
  const [id] = await Promise.all([user.idle(), user.idle()]);
  expect(await user.patchlab("diff")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("several sandboxes"),
  });
  expect(await user.patchlab("destroy", "")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("is empty"),
  });
  expect((await user.inspect(id.slice(0, 7))).id).toBe(id);
});

test("a sandbox whose repository is gone can still be destroyed, and foreign folders are left alone", async () => {
  await using user = await LocalUser.start();
  user.writeHome({ ".patchlab/0a1b2c3d-old/manifest.json": { format_version: 0 } });
  const id = await user.idle();
  rmSync(user.project, { recursive: true });
  const run = (...args: string[]) => user.run([user.binary, ...args], { cwd: user.home });
  expect((await run("diff", id)).stderr).toContain("is no longer at");
  expect((await run("destroy", id, "--force")).exitCode).toBe(0);
  expect(await run("list", "--json")).toEqual({ exitCode: 0, stdout: "[]\n", stderr: "" });
  expect(user.read(join(user.state, "0a1b2c3d-old/manifest.json"))).toContain("format_version");
});
