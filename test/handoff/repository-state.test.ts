import { expect, test } from "bun:test";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { isClean, readRepositoryState } from "../../src/handoff/repository-state.ts";
import { User } from "../helpers/user.ts";

const NEVER = new AbortController().signal;

const stateOf = (user, options = {}) =>
  readRepositoryState({ name: "project", path: user.project }, { logLimit: 10, deadline: NEVER, ...options });

test("staged, unstaged and untracked changes all show, whatever the user's git config hides", async () => {
  using user = new User();
  await user.initRepository({ "a.txt": "1\n", "é.txt": "1\n" });
  await user.git("config", "status.showUntrackedFiles", "no");
  await user.git("config", "color.ui", "always");
  user.write({ "a.txt": "1\n2\n", "é.txt": "2\n", "new.txt": "" });
  await user.git("add", "a.txt");
  const state = await stateOf(user);
  expect(state.status).toBe("M  a.txt\n M é.txt\n?? new.txt");
  // git 2.38 pads the names by their bytes.
  expect(state.diffStat.replace(/ +\|/g, " |")).toBe(
    " a.txt | 1 +\n é.txt | 2 +-\n 2 files changed, 2 insertions(+), 1 deletion(-)",
  );
  expect(state.log).toMatch(/^[0-9a-f]{7} Start$/);
});

test("a touched file and a turn log are no changes, and the index stays as it is", async () => {
  using user = new User();
  await user.initRepository();
  utimesSync(join(user.project, "README.md"), 1000, 1000);
  user.write({ ".opencode/local-code/turns.json": "[]", "sub/.opencode/local-code/turns.json": "[]" });
  const index = readFileSync(join(user.project, ".git/index"));
  const state = await stateOf(user);
  expect([state.status, state.diffStat, isClean(state)]).toEqual(["", "", true]);
  expect(readFileSync(join(user.project, ".git/index"))).toEqual(index);
});

test("a repository with no commits has a status and a stat", async () => {
  using user = new User();
  await user.git("init", "--quiet");
  user.write({ "a.txt": "1\n" });
  await user.git("add", "a.txt");
  const { repo, ...state } = await stateOf(user);
  expect(state).toEqual({ status: "A  a.txt", diffStat: " a.txt | 1 +\n 1 file changed, 1 insertion(+)", log: "" });
});

test("everything since a baseline is a change", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("update-ref", "refs/patchlab/baseline", "HEAD");
  const baseline = "refs/patchlab/baseline";
  expect(isClean(await stateOf(user, { baseline }))).toBe(true);
  await user.commit({ "a.txt": "1\n" });
  expect(isClean(await stateOf(user))).toBe(true);
  user.write({ "a.txt": "1\n2\n" });
  expect(await stateOf(user, { baseline })).toMatchObject({
    baseline: await user.git("rev-parse", baseline),
    status: " M a.txt\nA  a.txt (committed)",
    diffStat: expect.stringContaining("a.txt | 2 ++"),
  });
});

test.each(["nowhere", "--all", "f".repeat(40)])("the unknown baseline %s is an error", async (baseline) => {
  using user = new User();
  await user.initRepository();
  expect((await stateOf(user, { baseline })).error).toBe(`the baseline ${baseline} is not in this repository`);
});

test("a failure and a timeout are not clean", async () => {
  using user = new User();
  await user.initRepository();
  const late = await stateOf(user, { deadline: AbortSignal.abort() });
  expect([late.error, isClean(late)]).toEqual([expect.stringMatching(/^git \S+ timed out$/), false]);
  user.write({ ".git/index": "damaged" });
  const broken = await stateOf(user);
  expect([broken.error, isClean(broken)]).toEqual([expect.stringMatching(/^git status failed: fatal: .*index/), false]);
});
