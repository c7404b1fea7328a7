import { expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { faultVariables } from "../helpers/local/fault.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { writeFiles } from "../helpers/user.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n";

async function withWork(script: string, files: Record<string, string> = { a: LINES, b: "b\n" }) {
  const user = await LocalUser.start(undefined, files);
  await user.idle();
  await user.inside(script);
  return user;
}

const killedAt = (user: LocalUser, step: string, ...args: string[]) =>
  user.run([user.binary, ...args], { env: faultVariables({ kind: "kill", step }) });

test("the next command finishes an interrupted apply, says so, and keeps what the user has edited since", async () => {
  await using user = await withWork("echo agent | tee a b c");
  await killedAt(user, `Writing ${user.project}/b`, "apply");
  await user.succeed("create", "--dry-run");
  expect([user.read("a"), user.read("b")]).toEqual(["agent\n", "b\n"]);
  user.write({ b: "mine\n" });
  const { stderr } = await user.patchlab("diff");
  expect(stderr).toContain("Finished an apply");
  expect(stderr).toContain("keep your version: b");
  expect([user.read("b"), user.read("c"), await user.git("status", "--short")]).toEqual(["mine\n", "agent\n", " M b"]);
});

test("a kill while the index is locked leaves one set of conflict marks, and no lock", async () => {
  await using user = await withWork("echo agent >a");
  await user.commit({ a: "mine\n" });
  await killedAt(user, `Writing ${user.project}/.git/index`, "apply");
  expect(existsSync(join(user.project, ".git/index.lock"))).toBe(true);
  expect(await user.patchlab("apply")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("unresolved") });
  expect(user.read("a").match(/^<{7}/gm)).toHaveLength(1);
  await user.git("reset", "--merge");
  expect(user.read("a")).toBe("mine\n");
});

test("a filter that fails changes nothing", async () => {
  await using user = await withWork("echo agent | tee a b", {
    a: "a\n",
    b: "b\n",
    ".gitattributes": "b filter=broken\n",
  });
  for (const [key, value] of Object.entries({ smudge: "false", clean: "cat", required: "true" }))
    await user.git("config", `filter.broken.${key}`, value);
  const result = await user.patchlab("apply");
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Nothing was changed") });
  expect([user.read("a"), user.read("b"), await user.git("log", "--format=%s")]).toEqual(["a\n", "b\n", "Start"]);
});

test("the agent's .gitattributes cannot make a filter of the user's run", async () => {
  await using user = await withWork("echo 'new filter=mine' >.gitattributes; touch new");
  await user.git("config", "filter.mine.smudge", "touch ../ran; cat");
  await user.succeed("patch", "-o", "../work.patch");
  for (const args of [[], [".", "../work.patch"]])
    expect((await user.patchlab("apply", ...args)).stderr).toContain("would run your mine filter on new");
  expect([existsSync(join(user.root, "ran")), await user.git("status", "--short")]).toEqual([false, ""]);
});

test("applies to one repository take turns", async () => {
  await using user = await LocalUser.start();
  const names = ["w", "x", "y", "z"];
  const ids = await Promise.all(names.map(() => user.idle()));
  await Promise.all(ids.map((id, index) => user.succeed("exec", id, "--", "touch", names[index])));
  await Promise.all(ids.map((id) => user.succeed("apply", id)));
  expect([await user.git("ls-files"), await user.git("status", "--short")]).toEqual(["README.md\nw\nx\ny\nz", ""]);
});

test("commits are signed when git is set to sign, --signoff adds the trailer, and skipped hooks are named", async () => {
  await using user = await withWork("echo agent >a; git commit -qam Edit");
  const key = join(user.home, "key");
  await user.must(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key]);
  user.writeHome({ signers: `me@example.com ${user.read(`${key}.pub`)}` });
  const settings = {
    "user.name": "Me",
    "user.email": "me@example.com",
    "commit.gpgsign": "true",
    "gpg.format": "ssh",
    "gpg.ssh.allowedSignersFile": join(user.home, "signers"),
    "user.signingkey": "missing",
  };
  for (const [name, value] of Object.entries(settings)) await user.git("config", name, value);
  writeFileSync(join(user.project, ".git/hooks/commit-msg"), "#!/bin/sh\ntouch ../ran\n", { mode: 0o755 });

  expect(await user.patchlab("apply")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("--no-gpg-sign") });
  expect(user.read("a")).toBe(LINES);
  await user.git("config", "user.signingkey", key);
  expect((await user.patchlab("apply", "--signoff")).stderr).toMatch(/hooks did not run.*: commit-msg/);
  expect(await user.git("log", "-1", "--format=%G? %B")).toBe("G Edit\n\nSigned-off-by: Me <me@example.com>");
  expect(existsSync(join(user.root, "ran"))).toBe(false);
});

test("destroy asks before it drops the last ref to the commits that a sandbox started from", async () => {
  await using user = await withWork("touch from-a");
  const [a] = user.archives();
  await user.git("switch", "-q", `patchlab/${a}`);
  await user.commit({ fix: "mine\n" }, "My fix");
  const b = await user.idle();
  await user.succeed("exec", b, "--", "touch", "from-b");
  await user.git("switch", "-q", "main");
  await user.succeed("destroy", a);
  await user.succeed("apply", b);
  expect(await user.patchlab("destroy", b)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("the commits that it started from"),
  });
});

test("a repository that is moved is found again, and a fresh clone gets the branch again", async () => {
  await using user = await LocalUser.start();
  await user.git("clone", "-q", ".", "../origin");
  user.write({ notes: "untracked\n" });
  const id = await user.idle();
  await user.inside("touch new");
  rmSync(user.project, { recursive: true });
  await user.must(["git", "clone", "-q", "origin", "project"], { cwd: user.root });
  expect(await user.succeed("diff")).toContain("b/new");
  expect(await user.git("ls-tree", "--name-only", `patchlab/${id}`)).toBe("README.md\nnew\nnotes");

  const cwd = join(user.root, "moved");
  renameSync(user.project, cwd);
  expect(await user.run([user.binary, "apply"], { cwd })).toMatchObject({ exitCode: 0 });
  expect(existsSync(join(cwd, "new"))).toBe(true);
});

test("the summary says that the branch holds the user's uncommitted files", async () => {
  await using user = await LocalUser.start();
  expect((await user.create("-p", "run: touch new")).stderr).not.toContain("uncommitted");
  user.write({ "notes.txt": "private\n" });
  expect((await user.create("-p", "run: touch new")).stderr).toMatch(/uncommitted.*notes\.txt/);
});

test("a patch renames files in a plain folder, keeps other edits, and is refused the second time", async () => {
  await using user = await withWork("git mv a 'ä a'; echo 9 >>'ä a'; rm b; mkdir b; touch b/c");
  await user.succeed("patch", "-o", "../work.patch");
  const plain = join(user.root, "plain");
  writeFiles(plain, { a: `0\n${LINES}`, b: "b\n" });
  await user.succeed("apply", plain, "../work.patch");
  expect([readdirSync(plain).sort(), user.read(join(plain, "ä a"))]).toEqual([["b", "ä a"], `0\n${LINES}9\n`]);
  expect((await user.patchlab("apply", plain, "../work.patch")).stderr).toContain("have this patch already");
});

test("work is refused under a filter that is newer than its sandbox, and comes through a patch", async () => {
  await using user = await withWork("mkdir private; echo plain >private/new");
  await user.git("config", "filter.mine.clean", "sed s/^/sealed:/");
  await user.git("config", "filter.mine.smudge", "sed -n s/^sealed://p");
  await user.commit({ "private/.gitattributes": "new filter=mine\n" });
  expect((await user.patchlab("apply")).stderr).toContain("has not run on private/new");
  await user.succeed("patch", "-o", "../work.patch");
  await user.succeed("apply", ".", "../work.patch");
  await user.commit({});
  expect(await user.git("show", "HEAD:private/new")).toBe("sealed:plain");
});
