// With reftable, refs are not files. A git too old to have it ignores the variable, and these run on files.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { shellScript } from "../../src/support/runner.ts";
import checkpoint from "../../src/workspace/scripts/checkpoint.sh" with { type: "text" };
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

beforeAll(() => {
  process.env.GIT_DEFAULT_REF_FORMAT = "reftable";
});
afterAll(() => {
  delete process.env.GIT_DEFAULT_REF_FORMAT;
});

async function open(user: User) {
  user.env.GIT_DEFAULT_REF_FORMAT = "reftable";
  await user.initRepository({ a: "1\n" });
  await user.commit({ a: "2\n" });
  return Workspace.open(user);
}

test("apply refuses a revert in progress", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session("touch new");
  await user.git("revert", "--no-commit", "HEAD");
  await expect(workspace.apply()).rejects.toThrow("in the middle of a revert");
});

test("collecting leaves the agent's revert in progress", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session("git revert --no-commit HEAD");
  expect(await workspace.inside("git status --short; git rev-parse -q --verify REVERT_HEAD")).toMatch(/^M {2}a\n\w+$/);
});

test("a checkout drops the branch of an earlier one", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.inside("git branch patchlab/warm");
  await workspace.checkOut();
  expect(await workspace.inside("git branch")).toBe(`  main\n* ${BRANCH}`);
});

test.each(["main", "--detach"])("a check that switches branch is undone, starting from %s", async (start) => {
  using user = new User();
  await open(user);
  await user.git("switch", "--quiet", start);
  const state = () => user.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD");
  const before = await state();
  await user.must(shellScript(checkpoint, "save", user.project));
  await user.git("switch", "--quiet", "--create", "other", "HEAD~");
  await user.must(shellScript(checkpoint, "restore", user.project));
  expect(await state()).toBe(before);
});
