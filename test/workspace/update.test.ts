import { expect, test } from "bun:test";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const commit = (subject: string) => `git add -A; git commit -qm '${subject}'`;

test("commits that fit stay apart, and those that conflict become one, which the resolution amends", async () => {
  using user = new User();
  await user.initRepository({
    a: "a\n",
    gone: "gone\n",
    logo: "\0old",
    ".gitattributes": "a merge=ours -diff conflict-marker-size=3\n",
  });
  await user.git("config", "merge.ours.driver", "true");
  const workspace = await Workspace.open(user);
  await workspace.session(`
    echo 1 >one; ${commit("One")}; echo agent >a; ${commit("Two")}; echo 3 >three; ${commit("Three")}
    echo kept >>gone; printf '\\0agent' >logo; ${commit("Four")}`);
  await user.git("rm", "--quiet", "gone");
  await user.commit({ a: "user\n", logo: "\0user" });

  expect((await workspace.update())?.conflicts).toEqual(["a", "gone", "logo"]);
  expect(workspace.work.conflicts).toEqual(["PATCHLAB-CONFLICTS.md", "a"]);
  expect(await workspace.inside("cat a")).toBe("<<<<<<< patchlab-agent\nagent\n=======\nuser\n>>>>>>> patchlab-user");
  expect(await workspace.inside("cat PATCHLAB-CONFLICTS.md")).toMatch(
    /gone deleted in patchlab-user.*binary files: logo/s,
  );

  expect(
    (await workspace.session("sed -i.old 1d a; rm a.old PATCHLAB-CONFLICTS.md; mv logo~patchlab-user logo; git mv a b"))
      .conflicts,
  ).toEqual(["b"]);
  expect(
    (await workspace.session(`rm b; echo both >a; ${commit("Resolve")}; echo 5 >five; ${commit("Five")}`)).conflicts,
  ).toEqual([]);
  const history = () => user.git("log", "--reverse", "--format=%B", `main..${BRANCH}`);
  expect((await history()).split(/\n+/)).toEqual(["One", "Three", "Two", "Four", "Five"]);

  await user.commit({ later: "later\n" });
  await workspace.update();
  expect(await workspace.subjects()).toEqual(["One", "Three", "Two", "Five"]);
  expect(await workspace.changes()).toEqual(["M a", "A five", "A gone", "A one", "A three"]);
  expect(await workspace.inside("git log --patch --text")).not.toContain("<<<");
});

test("what is only in the container stays, refused changes too, and nothing turns into work", async () => {
  using user = new User();
  await user.initRepository({ a: "a\n", ".gitignore": "built\n" });
  const workspace = await Workspace.open(user);
  await workspace.session(`
    echo aside >a; git stash -q; git switch -qc side; echo side >side; ${commit("Side")}
    git switch -qc feature ${BRANCH}; echo built >built; echo mine >.env; echo new >new; ${commit("New")}`);
  await workspace.apply();
  await user.git("rm", "--quiet", "new");
  await user.commit({ ".gitignore": "" });
  await user.git("tag", "v2");

  await workspace.update();
  expect(await workspace.changes()).toEqual([]);
  expect(workspace.work).toMatchObject({ refused: [".env"], leftInside: ["branch side", "a stash"] });
  expect(await workspace.inside("ls; cat .env; git branch --show-current; git describe --tags main")).toBe(
    "a\nbuilt\nmine\nfeature\nv2",
  );
});

test("work that was squashed into the host's branch leaves no commit", async () => {
  using user = new User();
  await user.initRepository();
  const workspace = await Workspace.open(user);
  await workspace.session(`echo 1 >draft; ${commit("Draft")}; rm draft; echo 2 >final; ${commit("Finish")}`);
  await user.commit({ final: "2\n" }, "Squashed elsewhere");
  await workspace.update();
  expect(workspace.work.tip).toBe(await user.git("rev-parse", "main"));
});

test("the user's commits on the branch bring no secret, under any name", async () => {
  using user = new User();
  await user.initRepository({ "app/a": "a\n", "other/b": "b\n" });
  const workspace = await Workspace.open(user, "app");
  await workspace.session("echo agent >app/new");
  await workspace.review(`
    echo SECRET >app/notes; echo fix >app/a; ${commit("Fix")}
    git mv app/notes app/.env; echo SECRET too >other/b; ${commit("Hide")}`);

  const update = await workspace.update();
  expect(update?.userCommits[0].leftOut).toEqual(["app/.env", "other/b"]);
  expect(await workspace.changes()).toEqual(["M app/a", "A app/new"]);
  expect(await workspace.inside("git cat-file --batch-all-objects --batch")).not.toContain("SECRET");
  expect(await workspace.update()).toBeUndefined();
});

test("an amended commit on the branch is merged with the agent's later work", async () => {
  using user = new User();
  await user.initRepository();
  const workspace = await Workspace.open(user);
  await workspace.session(`seq 9 >numbers; ${commit("Count")}`);
  await workspace.review("seq 10 >numbers; git commit -qa --amend --no-edit");
  expect((await workspace.session(`git mv numbers moved; ${commit("Move")}`)).branch).toBe(`${BRANCH}-2`);

  await workspace.update();
  expect(workspace.work.branch).toBe(BRANCH);
  expect(await workspace.changes()).toEqual(["A moved"]);
  expect(await workspace.inside("tail -n 1 moved")).toBe("10");
});

test("no file goes through its filter twice, and a filter that is new runs on the work", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("config", "filter.rot.clean", "tr a-z n-za-m");
  await user.git("config", "filter.rot.smudge", "tr a-z n-za-m");
  await user.commit({ ".gitattributes": "*.rot filter=rot\n", "old.rot": "old\n" });
  const workspace = await Workspace.open(user);
  await workspace.session("cp old.rot copy.rot; echo agent >agent.rot; echo plain >later.txt");
  await workspace.review(`echo review >review.rot; ${commit("Review")}`);
  await user.commit({ ".gitattributes": "*.rot filter=rot\n*.txt filter=rot\n", "old.rot": "changed\n" });

  await workspace.update();
  await workspace.apply();
  expect(await user.must(["cat", "old.rot", "copy.rot", "agent.rot", "review.rot", "later.txt"])).toBe(
    "changed\nold\nagent\nreview\nplain",
  );
  expect(await user.git("show", "HEAD:later.txt")).toBe("cynva");
});

const lacksLfs = !Bun.which("git-lfs");
if (lacksLfs) noteNotRun("the update of LFS files", "git-lfs is not installed");

test.skipIf(lacksLfs)("LFS files arrive as their content, from the host and from the branch", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("lfs", "install", "--local");
  await user.commit({ ".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "a\n", "b.bin": "b\n" });
  const workspace = await Workspace.open(user);
  await workspace.session("echo agent >c.bin");
  await workspace.review(`echo review | tee b.bin >c.bin; ${commit("Review")}`);
  await user.commit({ "a.bin": "host\n" });

  expect((await workspace.update())?.conflicts).toEqual([]);
  expect(await workspace.inside("cat a.bin b.bin c.bin")).toBe("host\nreview\nreview");
  expect(await workspace.changes()).toEqual(["M b.bin", "A c.bin"]);
  expect(await user.git("show", `${BRANCH}:b.bin`)).toContain("size 7");
});

test.each([
  ["as it is", {}],
  ["rewritten", { ".env": "SECRET" }],
])("a history that is cut off elsewhere now stays whole inside, %s", async (_, hidden) => {
  using user = new User();
  await user.initRepository({ a: "start\n", ...hidden });
  for (const text of ["1", "2", "3"]) await user.commit({ a: text });
  const workspace = await Workspace.open(user, ".", {}, { commits: 2 });
  await workspace.session(`git branch old main~2; echo new >new; ${commit("New")}`);
  await user.commit({ a: "4" });
  await workspace.update({ commits: 2 });
  expect(
    await workspace.inside("git fsck --connectivity-only --no-dangling; git log --oneline old >/dev/null; cat a"),
  ).toBe("4");
});
