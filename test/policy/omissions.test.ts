import { expect, test } from "bun:test";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

test("--copy says so when the repository's own file takes the place", async () => {
  await using user = await LocalUser.start(undefined, { ".npmrc": "save-exact=true\n" });
  user.writeHome({ ".npmrc": "_authToken=made-up" });
  const copy = (path: string) => user.create("--tool=shell", "--copy", path, "-p", "cat .npmrc");
  const { stdout, stderr } = await copy(join(user.home, ".npmrc"));
  expect(stdout).toBe("save-exact=true\n");
  expect(stderr).toMatch(/Not copied from .*home\/.npmrc, as the repository has its own: .npmrc\n.*--setup-secret/);
  expect((await copy(".npmrc")).stderr).not.toContain("Not copied");
});

test("LFS files that arrive as pointers are named", async () => {
  await using user = await LocalUser.start(undefined, {
    ".gitattributes": "*.bin filter=lfs\n",
    "model.bin": `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`,
    "plain.bin": "Committed without LFS",
  });
  const { stderr } = await user.create("--tool=shell", "-p", "true");
  expect(stderr).toMatch(/Only LFS pointers.*: model.bin \(.*git lfs pull/);
});

test.each([
  [".jj/repo/store/type", "To give it one, run: jj git colocation enable"],
  [".jj/repo", "Run patchlab in the main workspace"],
])("a jj workspace with %s and no .git is not told to run git init", async (file, hint) => {
  await using user = await LocalUser.start();
  user.writeHome({ [`jj/${file}`]: "", "jj/src/a": "" });
  const { stderr, exitCode } = await user.create(join(user.home, "jj/src"), "--tool=shell", "-p", "true");
  expect([exitCode, stderr.includes("git init")]).toEqual([1, false]);
  expect(stderr).toContain(hint);
});

test.each([
  ["blob:none", "online", "Latest\nStart\nv1\n"],
  ["blob:none", "offline", "Latest\nStart\nv1\n"],
  ["tree:0", "online", ""],
])("a sparse clone with --filter=%s works %s from what it has", async (filter, network, history) => {
  await using user = await LocalUser.start(undefined, {
    "in/a": "old\n",
    "out/b": "far\n",
    "out/.npmrc": "save-exact=true\n",
    "out/filtered/.gitattributes": "* filter=crypt\n",
  });
  await user.git("tag", "v1");
  await user.commit({ "in/a": "new\n" }, "Latest");
  await user.git("config", "uploadpack.allowFilter", "true");
  await user.git("clone", "-q", `--filter=${filter}`, "--sparse", `file://${user.project}`, "../clone");
  const cwd = join(user.root, "clone");
  const git = (...args: string[]) => user.git("-C", cwd, ...args);
  await git("sparse-checkout", "set", "in");
  if (network === "offline") await git("remote", "set-url", "origin", join(user.root, "gone"));
  user.write({ "../clone/in/mine": "uncommitted\n" });
  const missing = async () => (await git("rev-list", "--objects", "--missing=print", "main")).match(/^\?.*/gm);
  const before = await missing();

  const script = `git ls-files | xargs; git log --format=%s --skip=1; git tag; git log -p >/dev/null
    echo agent >in/a; mkdir -p out/filtered; echo agent >out/filtered/new; echo agent >out/b; echo agent >out/new`;
  const { stdout, stderr } = await user.run(user.createCommand("--tool=shell", "-p", script), { cwd });
  expect(stdout, stderr).toBe(`in/a in/mine\n${history}`);
  expect(stderr).toContain("has not downloaded them: out/.npmrc, out/b, out/filtered/.gitattributes");
  await user.must([user.binary, "apply"], { cwd });
  expect(user.read("../clone/in/a")).toBe("agent\n");
  expect(await git("diff", "--name-status", "--no-renames", "origin/main", "HEAD")).toBe("M\tin/a\nA\tout/new");
  expect(await missing()).toEqual(before);
});
