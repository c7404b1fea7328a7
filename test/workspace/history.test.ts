import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { sendCheckout } from "../../src/workspace/transfer.ts";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const ALL_OBJECTS = "git cat-file --batch-all-objects --batch";
const REFS = "git for-each-ref --format='%(refname) %(objectname)' refs/tags refs/heads/main refs/heads/feature";
const SHALLOW = "git rev-parse --is-shallow-repository";

/** On `feature`, with a base branch that has moved on. */
async function withBranches(user: User, files: Record<string, string>) {
  await user.initRepository({ code: "one\n" });
  await user.commit({ code: "one\ntwo\n", ...files }, "Second");
  await user.git("tag", "-a", "v1.0", "-m", "Release");
  await user.git("branch", "feature");
  await user.commit({ later: "1" }, "Only on main");
  await user.git("switch", "-q", "feature");
  await user.commit({ code: "one\ntwo\nthree\n" }, "Third");
}

test("with nothing to hide, commits, tags and branches keep their ids", async () => {
  using user = new User();
  await withBranches(user, {});
  await user.git("branch", "private", "main");
  const workspace = await Workspace.open(user);
  const look = `git log --format=%H; git describe; ${REFS}; ${SHALLOW}; git fsck`;
  expect(await workspace.inside(look)).toBe(await user.must(["sh", "-c", look]));
  expect(await workspace.inside("git branch --list private")).toBe("");
});

test.each([
  ["withheld", { "tls.pem": "HIDDEN" }, {}],
  ["excluded", { "docs/a": "HIDDEN" }, { exclude: ["docs"] }],
  ["secret by its text", { ".npmrc": "_authToken=HIDDEN" }, {}],
])("log, blame, describe and diff work when a file is %s", async (_, files, filter) => {
  using user = new User();
  await withBranches(user, files);
  const hostRefs = await user.git("for-each-ref");
  const workspace = await Workspace.open(user, ".", filter);
  const look = `git log --format='%s %an %ad %cd'; git describe | cut -d- -f1,2; git tag -n; git diff main; ${SHALLOW}
    git blame --line-porcelain code | grep ^summary; git rev-parse HEAD~2; git fsck --strict`;
  expect(await workspace.inside(look)).toBe(await user.must(["sh", "-c", look]));
  expect(await workspace.inside(ALL_OBJECTS)).not.toContain("HIDDEN");
  expect((await user.git("for-each-ref")).replace(/.*patchlab.*\n?/g, "").trim()).toBe(hostRefs);

  const work = await workspace.session("echo four >>code; git commit -qam Fourth");
  expect([await workspace.changes(), await workspace.subjects(), work.leftInside]).toEqual([
    ["M code"],
    ["Fourth"],
    [],
  ]);
});

test("a branch or tag of the user's counts as the agent's once it has moved", async () => {
  using user = new User();
  await withBranches(user, {});
  const workspace = await Workspace.open(user);
  const work = await workspace.session(
    `git switch -q main; git tag mine; git commit -q --allow-empty -m Aside; git switch -q ${BRANCH}`,
  );
  expect(work.leftInside).toEqual(["branch main", "tag mine"]);
});

test("a clone that has its base only at origin gets it under both names", async () => {
  using user = new User();
  await withBranches(user, {});
  await user.git("clone", "-q", "--branch=feature", ".", "../clone");
  const workspace = await Workspace.open(user, "../clone");
  const main = await user.git("rev-parse", "main");
  expect(await workspace.inside("git rev-parse main origin/main")).toBe(`${main}\n${main}`);
});

test("a secret stays out after its removal, under its earlier names, and as a copy", async () => {
  using user = new User();
  const settings = (version: number) => `${"KEY=HIDDEN\n".repeat(20)}VERSION=${version}\n`;
  await user.initRepository({ first: settings(1), copy: "HIDDEN 2", ".npmrc": "_authToken=HIDDEN", moved: "HIDDEN 3" });
  await user.git("mv", "first", "second");
  await user.commit({ second: settings(2), "old.pem": "HIDDEN 2", ".npmrc": "save-exact=true", "empty.key": "" });
  await user.git("mv", "second", ".env");
  await user.commit({ ".env": settings(3), empty: "" });
  await user.git("rm", "-q", "old.pem", "copy", "empty");
  await user.commit({ ".env.example": "KEY=", ".env.test": "KEY=" });
  await user.git("mv", "moved", "moved.pem");

  const workspace = await Workspace.open(user);
  expect(await workspace.inside(ALL_OBJECTS)).not.toContain("HIDDEN");
  expect(await workspace.inside("git rev-list --count main; git ls-tree --name-only main~ | xargs; git ls-files")).toBe(
    "4\n.npmrc empty\n.env.example\n.npmrc",
  );
});

test("commits that fast-import would refuse as they are still come along", async () => {
  using user = new User();
  await user.initRepository({ 'a "b"\n': "1", ".env": "HIDDEN" });
  const [tree, parent] = (await user.git("rev-parse", "HEAD^{tree}", "HEAD")).split("\n");
  const headers = "author A<a> 1313584730 +051800\ncommitter <> 1\nencoding ISO-8859-1\ngpgsig x\n y";
  const input = Buffer.from(`tree ${tree}\nparent ${parent}\n${headers}\n\nG\xf6del`, "latin1");
  const odd = await user.must(["git", "hash-object", "--literally", "-t", "commit", "-w", "--stdin"], { input });
  await user.git("update-ref", "HEAD", odd);
  await user.git("tag", "a-secret-blob", "HEAD:.env");
  const workspace = await Workspace.open(user);
  expect(await workspace.inside("git log --format=%s; git tag; git fsck --strict")).toBe("Gödel\nStart");
  expect(await workspace.inside(ALL_OBJECTS)).not.toContain("HIDDEN");
});

test.each([
  ["commits", { commits: 2 }, "5 4 3"],
  ["commits in a large tree, but not before the latest tag", { commitsTimesFiles: 1 }, "5 4 3 2"],
  ["bytes", { bytes: 50_000 }, "5 4 3"],
])("history is bounded by %s", async (_, bounds, subjects) => {
  for (const secret of [{}, { ".env": "HIDDEN" }]) {
    using user = new User();
    await user.initRepository({ a: "0", ...secret });
    for (const number of [1, 2, 3, 4, 5]) {
      await user.commit({ a: number === 2 ? crypto.getRandomValues(Buffer.alloc(60_000)) : `${number}` }, `${number}`);
      if (number === 2) await user.git("tag", "v2");
    }
    const workspace = await Workspace.open(user, ".", {}, bounds);
    expect(await workspace.inside("git log --format=%s | xargs; git fsck; git log -p >/dev/null")).toBe(subjects);
    expect(await workspace.inside(ALL_OBJECTS)).not.toContain("HIDDEN");
  }
});

test("a checkout over a cached one ends with the same history and refs as a fresh one", async () => {
  using user = new User();
  await withBranches(user, {});
  await user.git("tag", "old");
  const cached = await Workspace.open(user, ".", {}, { commits: 0 });
  await user.git("tag", "-d", "old");
  await user.git("tag", "old/new");
  await user.git("branch", "-D", BRANCH);
  await user.must(["mv", "../inside", "../cached"]);
  const fresh = await Workspace.open(user);

  const { baseline } = fresh.snapshot;
  await sendCheckout({
    repository: fresh.repository,
    inside: { ...fresh.copy, path: join(user.root, "cached") },
    cached: cached.snapshot.baseline,
    baseline,
    tip: baseline.innerCommit,
    branch: BRANCH,
    folders: [""],
  });
  const look = `git for-each-ref; git log -p; ${SHALLOW}`;
  expect(await fresh.inside(`cd ../cached; ${look}`)).toBe(await fresh.inside(look));
});

test("a history that git cannot read is left behind, and the files still go in", async () => {
  using user = new User();
  await user.initRepository({ a: "1" });
  const lost = await user.git("rev-parse", "HEAD:a");
  await user.commit({ a: "2" }, "Latest");
  rmSync(join(user.project, ".git/objects", lost.slice(0, 2), lost.slice(2)));
  const workspace = await Workspace.open(user);
  expect(await workspace.inside("git log --format=%s; cat a")).toBe("Latest\n2");
  expect(workspace.snapshot.history?.problem).toBeString();
});

test("a container is rebuilt with its work after the host has pruned the base branch", async () => {
  using user = new User();
  await withBranches(user, { ".env": "HIDDEN" });
  const workspace = await Workspace.open(user);
  await workspace.session("echo agent >code");
  await user.must(["sh", "-ec", "git branch -D main; git reflog expire --expire=now --all; git gc -q --prune=now"]);
  rmSync(workspace.copy.path, { recursive: true });
  await workspace.checkOut();
  expect(await workspace.inside("cat code; git rev-list --count HEAD")).toBe("agent\n4");
});
