import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { findWorkspace } from "../../src/handoff/workspace.ts";
import { User } from "../helpers/user.ts";

const NEVER = new AbortController().signal;

/** The root, then each repository, relative to the project. */
async function found(user, folder = ".") {
  const workspace = await findWorkspace(join(user.project, folder), NEVER);
  const paths = workspace && [workspace.root, ...workspace.repositories.map(({ path }) => path)];
  return paths?.map((path) => relative(user.project, path) || ".");
}

async function addRepository(user, name) {
  await user.git("init", "--quiet", name);
  await user.git("-C", name, "commit", "--quiet", "--allow-empty", "--message", "Start");
}

test("a plain folder has the repositories directly inside it, in order", async () => {
  using user = new User();
  await addRepository(user, "deep/er");
  expect(await found(user)).toBeUndefined();
  await addRepository(user, "wéb app");
  expect(await found(user)).toEqual([".", "wéb app"]);
  await addRepository(user, "api");
  expect(await found(user)).toEqual([".", "api", "wéb app"]);
});

test("a repository gives way to two children, but not to one, nor from a subfolder", async () => {
  using user = new User();
  await user.initRepository({ "src/a.ts": "" });
  await addRepository(user, "one");
  expect(await found(user)).toEqual([".", "."]);
  await addRepository(user, "two");
  expect(await found(user)).toEqual([".", "one", "two"]);
  expect(await found(user, "src")).toEqual([".", "."]);
});

test("a repository with no commits is found through a symlink to its subfolder", async () => {
  using user = new User();
  await user.git("init", "--quiet");
  mkdirSync(join(user.project, "src"));
  symlinkSync(join(user.project, "src"), join(user.root, "link"));
  expect(await found(user, "../link")).toEqual([".", "."]);
});

test("submodules join their parent instead of replacing it", async () => {
  using user = new User();
  await user.initRepository({ "src/a.ts": "" });
  for (const name of ["a", "b[1]"]) {
    await addRepository(user, name);
    await user.git("update-index", "--add", name);
  }
  expect(await found(user)).toEqual([".", ".", "a", "b[1]"]);
  expect(await found(user, "src")).toEqual([".", ".", "a", "b[1]"]);
});

test("a worktree is a repository, and does not replace the one it lies in", async () => {
  using user = new User();
  await user.initRepository();
  for (const name of ["a", "b", "../trees/c", "../trees/d"]) await user.git("worktree", "add", "--quiet", name);
  expect(await found(user)).toEqual([".", "."]);
  expect(await found(user, "a")).toEqual(["a", "a"]);
  expect(await found(user, "../trees")).toEqual(["../trees", "../trees/c", "../trees/d"]);
});

test("repositories past the limit are counted", async () => {
  using user = new User();
  for (let index = 0; index < 35; index++) await user.git("init", "--quiet", `r${index}`);
  const workspace = await findWorkspace(user.project, NEVER);
  expect([workspace.repositories.length, workspace.unreadRepositories]).toEqual([32, 3]);
});
