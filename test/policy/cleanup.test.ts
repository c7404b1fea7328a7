import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { temporaryFolder } from "../../src/support/temporary.ts";
import { faultVariables } from "../helpers/local/fault.ts";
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

test("gc keeps a sandbox in which a command runs, even when forced, and counts that as its last use", async () => {
  await using user = await LocalUser.start();
  const id = await user.idle();
  const path = join(user.state, id, "sandbox.json");
  user.write({ [path]: { ...JSON.parse(user.read(path)), createdAt: "2020-01-01T00:00:00.000Z" } });
  expect(await gc(user, "--dry-run")).toEqual({ [id]: null });

  const { child, result } = user.start([user.binary, "exec", "--", "sh", "-c", "touch ~/began; exec sleep 100"]);
  while (!existsSync(join(user.containers()[0].files, "home/patchlab/began"))) await Bun.sleep(20);
  expect(await gc(user, "--older-than=0", "--force")).toEqual({ [id]: expect.stringContaining("in use") });
  child.kill();
  await result;
  expect(await gc(user)).toEqual({});
  expect(await gc(user, "--older-than=0")).toEqual({ [id]: null });
});

test("gc --dry-run starts no container and changes no record", async () => {
  await using user = await LocalUser.start();
  const id = await user.idle();
  const [container] = user.containers();
  await container.text(["touch", "workspace/uncollected"]);
  await container.stop();
  const record = user.read(join(user.state, id, "sandbox.json"));
  await gc(user, "--older-than=0", "--dry-run");
  expect([container.record.isRunning, user.read(join(user.state, id, "sandbox.json"))]).toEqual([false, record]);
});

test("a sandbox whose record is empty goes only by force, and its branch stays", async () => {
  await using user = await LocalUser.start();
  const ids = await Promise.all([user.idle(), user.idle()]);
  for (const id of ids) user.write({ [join(user.state, id, "sandbox.json")]: "" });
  expect((await user.patchlab("list")).stderr).toContain(`patchlab destroy ${ids[0]} --force`);
  expect((await user.patchlab("destroy", ids[0])).exitCode).toBe(1);
  await user.succeed("destroy", ids[0], "--force");
  expect(await gc(user)).toEqual({ [ids[1]]: expect.stringContaining("damaged") });
  expect(await gc(user, "--force")).toEqual({ [ids[1]]: null });
  expect([user.archives(), user.containers()]).toEqual([[], []]);
  expect((await user.git("branch", "--list", "patchlab/*")).split("\n")).toHaveLength(2);
});

test("gc sweeps what a killed destroy left, and spares the temporary files of a living process", async () => {
  await using user = await LocalUser.start();
  await user.idle();
  await user.run([user.binary, "destroy"], { env: faultVariables({ kind: "kill", step: "Removing" }) });
  const temporaries = () => readdirSync(user.state).filter((name) => name.endsWith(".tmp"));
  expect([temporaries().length, user.archives()]).toEqual([1, []]);
  await using living = await temporaryFolder(user.state);
  await gc(user);
  expect(temporaries()).toEqual([basename(living.path)]);
});

test("the locks that a killed git left on a sandbox's refs block nothing", async () => {
  await using user = await LocalUser.start();
  const id = await user.idle();
  user.write({ [`.git/refs/heads/patchlab/${id}.lock`]: "" });
  await user.inside("touch new");
  expect(await user.git("ls-tree", "--name-only", `patchlab/${id}`)).toContain("new");
  user.write({ [`.git/refs/heads/patchlab/${id}.lock`]: "", ".git/packed-refs.lock": "" });
  await user.succeed("destroy", "--force");
  expect(await user.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
});
