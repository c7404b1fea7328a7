import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { findSource } from "../../src/workspace/repository.ts";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const ALL_OBJECTS = "git cat-file --batch-all-objects --batch";

test("staged, unstaged and untracked edits arrive, and the host's tree, index, HEAD and stash stay", async () => {
  using user = new User();
  await user.initRepository({ staged: "1", edited: "1", removed: "1", folder: "1", ".gitignore": "ignored\n" });
  user.write({ edited: "stashed" });
  await user.git("stash");
  rmSync(join(user.project, "removed"));
  rmSync(join(user.project, "folder"));
  user.write({ staged: "2", edited: "2", untracked: "2", ignored: "2", "folder/file": "2" });
  await user.git("add", "staged");
  const hostState = () =>
    Promise.all([user.git("rev-parse", "HEAD", "stash"), readFileSync(join(user.project, ".git/index"))]);
  const before = await hostState();

  const workspace = await Workspace.open(user);
  expect(await hostState()).toEqual(before);
  expect(await workspace.inside("git ls-files | xargs; cat staged edited untracked; git status --short")).toBe(
    ".gitignore edited folder/file staged untracked\n222",
  );
});

test("secrets are in neither the tree nor the object store, and never come back as deleted", async () => {
  using user = new User();
  await user.initRepository({ "app.js": "1", "certs/tls.pem": "TRACKED-SECRET", ".env.example": "KEY=" });
  user.write({ ".env": "UNTRACKED-SECRET", "certs/tls.pem": "EDITED-SECRET", ".npmrc": "_authToken=NPM-SECRET" });
  const workspace = await Workspace.open(user);

  expect(workspace.snapshot.withheld).toEqual([".env", ".npmrc", "certs/tls.pem"]);
  expect(await workspace.inside("git ls-files")).toBe(".env.example\napp.js");
  expect(await workspace.inside(ALL_OBJECTS)).not.toContain("SECRET");
  await workspace.session("echo 2 >app.js; git commit -qam Edit");
  expect(await workspace.changes()).toEqual(["M app.js"]);
  expect(await user.git("show", `${BRANCH}:certs/tls.pem`)).toBe("TRACKED-SECRET");
  expect(await user.git("cat-file", "--batch-all-objects", "--batch")).not.toMatch(/(UNTRACKED|EDITED|NPM)-SECRET/);
});

test("a subfolder comes alone at its own path, and the rules that ignore its files still hold", async () => {
  using user = new User();
  await user.initRepository({
    ".gitignore": "*.log\n",
    "pkg/.gitignore": "dist/\r\n",
    "pkg/a pi/x": "1",
    "other/y": "OUTSIDE",
  });
  const workspace = await Workspace.open(user, "pkg/a pi");
  expect(await workspace.inside("git ls-files")).toBe("pkg/a pi/x");
  expect(await workspace.inside(ALL_OBJECTS)).not.toContain("OUTSIDE");

  const work = await workspace.session("echo 1 >top; cd 'pkg/a pi'; mkdir dist; touch dist/z a.log; echo 2 >x");
  expect(await workspace.changes()).toEqual(["M pkg/a pi/x"]);
  expect(work.refused).toEqual(["top"]);
});

test("include and exclude choose files, and a filter that leaves none is an error", async () => {
  using user = new User();
  await user.initRepository({ "src/a.ts": "", "src/a.snap": "", "src/big/data": "", "docs/b.md": "" });
  await expect(Workspace.open(user, ".", { include: ["scr"] })).rejects.toThrow("No file would reach the sandbox");
  const workspace = await Workspace.open(user, ".", { include: ["src/**"], exclude: ["*.snap", "./src/big/"] });
  expect(await workspace.inside("git ls-files")).toBe("src/a.ts");
  const work = await workspace.session("mkdir docs; echo new >docs/b.md; echo new >docs/c.md");
  expect(work.refused).toEqual(["docs/b.md"]);
  expect(await workspace.changes()).toEqual(["A docs/c.md"]);
});

test.each([
  ["a linked worktree", "git worktree add -q ../copy -b side"],
  ["a shallow, detached clone", 'git clone -q --depth 1 "file://$PWD" ../copy; git -C ../copy checkout -q --detach'],
  ["a sparse checkout", "git clone -q . ../copy; git -C ../copy sparse-checkout set --sparse-index nothing"],
])("%s gets its work back", async (_, makeCopy) => {
  using user = new User();
  await user.initRepository({ "lib/kept": "1" });
  await user.commit({ a: "1" });
  await user.must(["sh", "-ec", `${makeCopy}; echo mine >../copy/mine`]);
  const workspace = await Workspace.open(user, "../copy");
  await workspace.session("git log >/dev/null; test -f lib/kept; echo 2 >a");
  await workspace.apply();
  expect(user.read("../copy/a")).toBe("2\n");
  expect(await user.git("-C", "../copy", "status", "--short")).toBe("?? mine");
  await user.git("-C", "../copy", "fsck");
});

test("a SHA-256 repository works", async () => {
  using user = new User();
  await user.git("init", "-q", "--object-format=sha256");
  await user.commit({ a: "1", ".env": "S" });
  const workspace = await Workspace.open(user);
  await workspace.session("echo 2 >a");
  await workspace.apply();
  expect(user.read("a")).toBe("2\n");
});

test("a submodule's files arrive with its local edits, and the agent's edits to them become a patch", async () => {
  using user = new User();
  await user.initRepository();
  const commit = "git -c user.name=T -c user.email=t@example.com commit -qm Start";
  await user.must([
    "sh",
    "-ec",
    `git init -q ../lib; cd ../lib; echo 1 >code; echo SECRET >.env; git add .; ${commit}`,
  ]);
  await user.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../lib", "lib");
  await user.commit({});
  user.write({ "lib/code": "2\n" });
  const workspace = await Workspace.open(user);
  expect(await workspace.inside("ls -A lib; cat lib/code; git status --short")).toBe("code\n2");
  expect(await workspace.inside(ALL_OBJECTS)).not.toContain("SECRET");

  const work = await workspace.session("echo 3 >lib/code; cp lib/code copied");
  expect(await workspace.changes()).toEqual(["A copied"]);
  expect(work.refused).toEqual(["lib/code"]);
  await user.git("apply", workspace.refusedPatchPath);
  expect(user.read("lib/code")).toBe("3\n");
});

// `npm test` installs it, and `npm run test:fast` installs nothing.
const lacksLfs = !Bun.which("git-lfs");
if (lacksLfs) noteNotRun("the LFS test", "git-lfs is not installed");

test.skipIf(lacksLfs)("the agent sees LFS content, and the branch gets pointers", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("lfs", "install", "--local");
  await user.commit({
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    "a.bin": "one",
    "same.bin": "same",
  });
  const workspace = await Workspace.open(user);
  expect(await workspace.inside("cat a.bin")).toBe("one");
  await workspace.session("printf two >a.bin; printf new >b.bin");
  expect(await workspace.changes()).toEqual(["M a.bin", "A b.bin"]);
  expect(await user.git("show", `${BRANCH}:b.bin`)).toContain("oid sha256:");
  await workspace.apply();
  expect([user.read("a.bin"), user.read("b.bin"), await user.git("status", "--short")]).toEqual(["two", "new", ""]);
});

test("with autocrlf, only the edited line changes, and the host's file keeps CRLF", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("config", "core.autocrlf", "true");
  await user.commit({ text: "1\r\n2\r\n3\r\n4\r\n" });
  user.write({ text: "mine\r\n2\r\n3\r\n4\r\n" });
  const workspace = await Workspace.open(user);
  await workspace.session("echo 5 >>text");
  await workspace.apply();
  expect(user.read("text")).toBe("mine\r\n2\r\n3\r\n4\r\n5\r\n");
});

test("no hook of the host runs", async () => {
  using user = new User();
  await user.initRepository();
  for (const hook of ["reference-transaction", "post-index-change", "post-merge", "post-checkout", "pre-commit"]) {
    user.write({ [`.git/hooks/${hook}`]: '#!/bin/sh\ntouch "$HOME/hook-ran" ../hook-ran\n' });
    chmodSync(join(user.project, ".git/hooks", hook), 0o755);
  }
  user.write({ dirty: "" });
  const workspace = await Workspace.open(user);
  await workspace.session("touch new");
  expect(await workspace.apply()).toMatchObject({ commitCount: 1 });
  expect(existsSync(join(user.root, "hook-ran"))).toBe(false);
});

test("a folder that is no repository, or has no commit, is an error with the fix", async () => {
  using user = new User();
  await expect(findSource(user.project)).rejects.toMatchObject({ hints: [expect.stringContaining("git init")] });
  await user.git("init", "-q");
  await expect(findSource(user.project)).rejects.toThrow("has no commits yet");
});

test("a committed registry token is withheld even when the working copy is clean of it", async () => {
  using user = new User();
  await user.initRepository({ a: "1", ".npmrc": "_authToken=SECRET" });
  await user.git("update-index", "--skip-worktree", ".npmrc");
  user.write({ ".npmrc": "" });
  expect(await (await Workspace.open(user)).inside(ALL_OBJECTS)).not.toContain("SECRET");
});

test("the copy is a sound repository whatever the host's pack settings, and no pack stays behind", async () => {
  using user = new User();
  const noise = () => crypto.getRandomValues(Buffer.alloc(900_000)).toString("base64");
  await user.initRepository({ a: noise(), b: noise(), c: noise() });
  await user.git("config", "pack.packSizeLimit", "1m");
  const workspace = await Workspace.open(user);

  await workspace.inside("git fsck --strict && git verify-pack .git/objects/pack/*.idx");
  expect(await workspace.inside("cat a b c | git hash-object --stdin")).toBe(
    await user.must(["sh", "-c", "cat a b c | git hash-object --stdin"]),
  );
  expect(await workspace.inside("ls .git/objects/pack")).toMatch(/^(pack-\w+)\.idx\n\1\.pack$/);
  expect([...new Bun.Glob("**/*.pack").scanSync(workspace.repository.store)]).toEqual([]);
});
