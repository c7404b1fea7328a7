import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const ROT13 = "tr a-z n-za-m";

async function open(user: User, clean = ROT13) {
  await user.initRepository();
  await user.git("config", "filter.rot.clean", ROT13);
  await user.commit({ "vault/.gitattributes": "*.txt filter=rot\n", "vault/old.txt": "old\n" });
  const workspace = await Workspace.open(user);
  if (clean) await user.git("config", "filter.rot.clean", clean);
  else await user.git("config", "--remove-section", "filter.rot");
  return workspace;
}

const everyVersion = (user: User) => user.git("cat-file", "--batch-all-objects", "--batch");

test("each commit's files go through the clean filter, and the plain text is in no object", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session("echo first >vault/a.txt; git add .; git commit -qm One; echo second >vault/a.txt");
  await workspace.session("echo open >vault/notes.md; ln -s target vault/link.txt");
  expect(await user.git("show", `${BRANCH}~2:vault/a.txt`, `${BRANCH}:vault/a.txt`)).toBe("svefg\nfrpbaq");
  expect(await user.git("show", `${BRANCH}:vault/notes.md`, `${BRANCH}:vault/link.txt`)).toBe("open\ntarget");
  expect(await everyVersion(user)).not.toMatch(/first|second/);
});

test("the rules are those of the user's commit, whatever the agent writes or the user has checked out", async () => {
  using user = new User();
  const workspace = await open(user);
  await user.commit({ "vault/.gitattributes": "", ".gitattributes": "open filter=rot\n" });
  await user.git("config", "attr.tree", "HEAD");
  await workspace.session(`
    rm vault/.gitattributes; echo 'open filter=rot' >.gitattributes
    echo plain | tee open vault/a.txt`);
  expect(await user.git("show", `${BRANCH}:vault/a.txt`, `${BRANCH}:open`)).toBe("cynva\nplain");
});

test("a file that the agent only moves is not filtered twice", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session("git mv vault/old.txt vault/new.txt; cp README.md vault/readme.txt");
  expect(await user.git("show", `${BRANCH}:vault/new.txt`, `${BRANCH}:vault/readme.txt`)).toBe("byq\n# Snzcyr");
});

test("a filter runs in the user's repository, and is told the file's name", async () => {
  using user = new User();
  const workspace = await open(user, "./clean %f");
  user.write({
    clean: '#!/bin/sh\ncat >/dev/null; echo "$1"; git rev-parse --path-format=absolute --git-path objects\n',
  });
  chmodSync(join(user.project, "clean"), 0o755);
  await workspace.session(`echo plain >'vault/a $b.txt'`);
  expect(await user.git("show", `${BRANCH}:vault/a $b.txt`)).toBe(`vault/a $b.txt\n${user.project}/.git/objects`);
});

test.each([
  ["fails", "cat; false"],
  ["is not installed", "no-such-program"],
  ["is not set up", ""],
])("where the filter %s, the path is refused by name until it works", async (_, clean) => {
  using user = new User();
  const workspace = await open(user, clean);
  const work = await workspace.session(`
    echo plain >vault/a.txt; git add .; git commit -qm One
    echo 2 >README.md; git commit -qam Two`);
  expect(work).toMatchObject({ refused: ["vault/a.txt"], unfiltered: [{ path: "vault/a.txt", filter: "rot" }] });
  expect(await workspace.changes()).toEqual(["M README.md"]);
  expect(await everyVersion(user)).not.toContain("plain");
  expect(user.read(workspace.refusedPatchPath)).toContain("+plain");

  await user.git("config", "filter.rot.clean", ROT13);
  expect(await workspace.session("true")).toMatchObject({ refused: [], unfiltered: [] });
  expect(await workspace.subjects()).toEqual(["One", "Two"]);
  expect(await user.git("show", `${BRANCH}~:vault/a.txt`)).toBe("cynva");
});

test("a filter that finds the disk full fails the collection, and no file is refused for it", async () => {
  using user = new User();
  const workspace = await open(user, "cat >/dev/null; echo 'write: No space left on device' >&2; false");
  await expect(workspace.session("echo plain >vault/a.txt")).rejects.toThrow("No space left");
});

test("a filter that only smudges has nothing to clean", async () => {
  using user = new User();
  const workspace = await open(user, "");
  await user.git("config", "filter.rot.smudge", "cat");
  await workspace.session("echo plain >vault/a.txt");
  expect(await user.git("show", `${BRANCH}:vault/a.txt`)).toBe("plain");
});

test("a file is filtered once, so a filter that salts its output changes nothing later", async () => {
  using user = new User();
  const workspace = await open(user, "cat >/dev/null; echo $$");
  const { tip } = await workspace.session("echo plain >vault/a.txt");
  await workspace.session("echo 2 >README.md");
  expect(await user.git("diff", "--name-only", tip, BRANCH)).toBe("README.md");
});

const lacksCrypt = !Bun.which("git-crypt");
if (lacksCrypt) noteNotRun("the git-crypt test", "git-crypt is not installed");

test.skipIf(lacksCrypt)("git-crypt encrypts what the agent writes, and refuses it while locked", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("crypt", "init");
  await user.git("crypt", "export-key", "../key");
  await user.commit({ ".gitattributes": "vault/** filter=git-crypt diff=git-crypt\n", "vault/old": "old words\n" });
  const workspace = await Workspace.open(user);
  await workspace.session("echo new words >vault/new; git mv vault/old vault/moved");
  await user.git("crypt", "lock");
  expect((await workspace.session("echo late words >vault/late")).refused).toEqual(["vault/late"]);
  await user.git("crypt", "unlock", "../key");
  await workspace.collect();
  await workspace.apply();
  expect(["moved", "new", "late"].map((name) => user.read(`vault/${name}`)).join("")).toBe(
    "old words\nnew words\nlate words\n",
  );
  expect(await user.git("status", "--short")).toBe("");
  expect(await everyVersion(user)).not.toContain("words");
});
