import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { ignoreChangesSoFar } from "../../src/workspace/transfer.ts";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

async function open(user: User, files: Record<string, string> = {}) {
  await user.initRepository({ a: "1\n", ...files });
  await user.commit({ b: "1\n" }, "Second");
  user.write({ mine: "uncommitted\n" });
  return Workspace.open(user);
}

const HISTORIES = [
  ["the whole history", {}],
  ["a withheld file", { ".env": "S" }],
] as const;

test.each(HISTORIES)(
  "with %s, the agent's commits come first, then its leftovers, session after session",
  async (_, files) => {
    using user = new User();
    const workspace = await open(user, files);
    const first = await workspace.session("echo 2 >a; git commit -qam 'Añadir dos' -m Why; git mv b c; touch left");
    await workspace.session("rm left; git commit -qam Tidy");
    expect(await workspace.subjects()).toEqual(["Añadir dos", "Leftovers", "Tidy"]);
    expect(await user.git("rev-parse", `${BRANCH}~`)).toBe(first.tip);
    expect(await workspace.changes()).toEqual(["M a", "R100 b c"]);
    await user.git("fsck", "--strict");
  },
);

test("collecting twice changes nothing, and leaves the agent's index and HEAD alone", async () => {
  using user = new User();
  const workspace = await open(user);
  const status = await workspace.inside("echo 2 >a; git add a; echo 2 >b; git status --short");
  const { tip } = await workspace.collect();
  await workspace.inside("git config user.name Other");
  expect((await workspace.collect()).tip).toBe(tip);
  expect(await workspace.inside("git status --short")).toBe(status);
});

test.each([
  ["switches branch", "git switch -qc feature; echo 2 >a; git commit -qam Work", ["M a"]],
  ["amends the baseline", "echo 2 >a; git commit -qa --amend -m Amended", ["M a"]],
  ["resets softly below the baseline", "git reset -q --soft HEAD~2; echo 2 >a; git commit -qam Redone", ["M a"]],
  ["resets hard below the baseline", "git reset -q --hard HEAD~2", ["D b", "D mine"]],
  ["starts an orphan branch", "git checkout -q --orphan fresh; echo 2 >a", ["M a"]],
  ["deletes .git", "rm -rf .git; echo 2 >a", ["M a"]],
  ["leaves a stale index lock", "echo 2 >a; touch .git/index.lock", ["M a"]],
  ["merges", "git switch -qc x; echo 2 >a; git commit -qam X; git switch -q -; git merge -q --no-ff x", ["M a"]],
])("the work of an agent that %s arrives on top of the baseline", async (_, script, changes) => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(script);
  expect(await workspace.changes()).toEqual(changes);
  await user.git("merge-base", "--is-ancestor", workspace.snapshot.baseline.commit, BRANCH);
});

test("a superseded tip stays reachable", async () => {
  using user = new User();
  const workspace = await open(user);
  const { tip } = await workspace.session("echo 2 >a");
  await workspace.session("git reset -q --hard HEAD~");
  expect(await workspace.changes()).toEqual([]);
  expect(await user.git("rev-list", "--all")).toContain(tip);
});

test("a branch that is checked out or has the user's commits is never moved", async () => {
  using user = new User();
  const workspace = await open(user);
  const { tip } = await workspace.session("echo 2 >a");
  await user.git("worktree", "add", "-q", "../review", BRANCH);
  expect(await workspace.session("echo 3 >a")).toMatchObject({
    branch: `${BRANCH}-2`,
    obstacle: expect.stringContaining("checked out"),
  });
  expect(await user.git("rev-parse", BRANCH)).toBe(tip);

  await user.git("-C", "../review", "commit", "-q", "--allow-empty", "-m", "Mine");
  await user.git("worktree", "remove", "../review");
  expect(await workspace.session("echo 4 >a")).toMatchObject({
    branch: `${BRANCH}-2`,
    obstacle: "holds commits of yours",
  });
  expect(await user.git("log", "-1", "--format=%s", BRANCH)).toBe("Mine");
  expect(await user.git("show", `${BRANCH}-2:a`)).toBe("4");
});

test("writing a withheld path, or replacing its folder, is refused by name and saved as a patch", async () => {
  using user = new User();
  const workspace = await open(user, { "conf/.env": "S", "conf/app": "1" });
  const work = await workspace.session("rm -r conf; echo file >conf; echo agent >new.pem; echo 2 >a");
  expect(work.refused).toEqual(["conf", "new.pem"]);
  expect(await workspace.changes()).toEqual(["M a", "D conf/app"]);
  expect(user.read(workspace.refusedPatchPath)).toContain("+agent");
});

test("commits with a staged credential stay off the branch, even when a later one removes it", async () => {
  using user = new User();
  const workspace = await open(user, { ".env": "S" });
  workspace.credentials = ["sk-live-0123456789"];
  const work = await workspace.session(`
    echo 2 >a; git commit -qam Clean
    echo key=sk-live-0123456789 >notes; git add notes; git commit -qm Leak
    git rm -q notes; git commit -qm Hide`);
  expect(work.leakedInto).toEqual(["notes"]);
  expect(await workspace.subjects()).toEqual(["Clean"]);
  expect(await user.git("log", "-1", "--format=%s", "refs/patchlab/test/quarantine")).toBe("Hide");

  expect((await workspace.session("git reset -q --hard HEAD~2")).leakedInto).toEqual([]);
  expect((await workspace.session("git commit -q --allow-empty -m sk-live-0123456789")).leakedInto).toEqual([
    "a commit message",
  ]);
});

test("a key that the repository already holds does not block work on that file", async () => {
  using user = new User();
  const workspace = await open(user, { config: "sk-live-0123456789\n" });
  workspace.credentials = ["sk-live-0123456789"];
  await workspace.session("echo more >>config");
  expect(await workspace.changes()).toEqual(["M config"]);
});

test("stashes, side branches, worktrees and nested repositories are named", async () => {
  using user = new User();
  const workspace = await open(user);
  const work = await workspace.session(`
    git switch -qc side; git commit -q --allow-empty -m Side; git tag v1; git switch -q -
    echo 2 >a; git stash -q
    git worktree add -q --detach ../tree
    git init -q empty; touch empty/file
    git init -q full; git -C full -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m Start
    echo 2 >b`);
  expect(work.leftInside).toEqual([
    "branch side",
    "a stash",
    "tag v1",
    `worktree ${user.root}/tree`,
    "nested repository empty",
  ]);
  expect(work.nestedRepositories).toEqual(["full"]);
  expect(await workspace.changes()).toEqual(["M b"]);
});

test("a rebuilt copy has the collected work and still no secret, and continues the branch", async () => {
  using user = new User();
  const workspace = await open(user, { ".env": "SECRET" });
  await workspace.session("echo 2 >a");
  rmSync(workspace.copy.path, { recursive: true });
  await workspace.checkOut();
  expect(await workspace.inside("git cat-file --batch-all-objects --batch")).not.toContain("SECRET");
  await workspace.session("cp a copy; git add copy; git commit -qm Copy");
  expect(await workspace.subjects()).toEqual(["Leftovers", "Copy"]);
  expect(await user.git("show", `${BRANCH}:copy`)).toBe("2");
});

test("a branch that the user is rebasing is not moved", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session("echo 2 >a");
  await user.git("worktree", "add", "-q", "../review", BRANCH);
  await user.git("-C", "../review", "-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD~");
  expect((await workspace.session("echo 3 >a")).branch).toBe(`${BRANCH}-2`);
});

test("what set-up made is not work, and is named once the agent changes it", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.inside("for name in kept touched 'édited one' removed added; do echo made >\"$name\"; done");
  await ignoreChangesSoFar(workspace.copy);
  const { leftInside } = await workspace.session(
    "touch -d tomorrow touched; echo more | tee -a added >>'édited one'; rm removed; git add -f added",
  );
  expect(leftInside).toEqual(["changes to édited one, which set-up made"]);
  expect(await workspace.changes()).toEqual(["A added"]);
});

test("a branch called patchlab is named as the obstacle", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("branch", "patchlab");
  await expect(Workspace.open(user)).rejects.toThrow("while there is one called patchlab");
});

test("an agent's commit starts no repacking, which would go on beside the collection", async () => {
  using user = new User();
  await user.initRepository();
  const workspace = await Workspace.open(user);
  const traced = await workspace.inside("GIT_CONFIG_NOSYSTEM=1 GIT_TRACE=1 git commit --allow-empty -m Work 2>&1");
  expect(traced).toContain("git commit");
  expect(traced).not.toContain("maintenance");
});
