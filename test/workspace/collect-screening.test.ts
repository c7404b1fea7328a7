import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const KEY = "sk-live-0123456789";
const QUARANTINE = "refs/patchlab/test/quarantine";
const BAD_MODULES = `printf '[submodule "../x"]\\npath = x\\nurl = ./x\\n' >.gitmodules`;

async function open(user: User, files: Record<string, string> = {}) {
  await user.initRepository({ a: "1\n", ...files });
  const workspace = await Workspace.open(user);
  workspace.credentials = [KEY];
  return workspace;
}

/** Every object of the repository and of the store, reachable or not, and every other file in either. */
async function allThatIsKept({ user, repository, refusedPatchPath }: Workspace) {
  const objects = await repository.git.text(["cat-file", "--batch-all-objects", "--batch"]);
  const files = await user.run(["grep", "-rah", "", ".git", repository.store, refusedPatchPath]);
  return objects + files.stdout;
}

test("a key in a refused file is named and not kept, and the rest of the file is", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(`printf 'PORT=1\\nKEY=${KEY}\\n' >.env; echo 2 >a`);
  const work = await workspace.session("echo 3 >a");
  expect(await allThatIsKept(workspace)).not.toContain(KEY);
  expect(work).toMatchObject({ refused: [".env"], redacted: [".env"], leakedInto: [] });
  expect(user.read(workspace.refusedPatchPath)).toContain("+PORT=1\n+KEY=[credential]\n");
  expect(await user.git("show", `${BRANCH}:a`)).toBe("3");
});

test.each([
  ["notes", `echo ${KEY} >notes`],
  ["a file name", `mkdir ${KEY}; touch ${KEY}/file`],
  ["a commit message", `git commit -q --allow-empty -m ${KEY}`],
  ["a commit message", `git commit -q --allow-empty -m Hello --author='${KEY} <a@example.com>'`],
])("work with a key in %s is quarantined without the key", async (place, script) => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(`echo 2 >a; git commit -qam Clean; ${script}`);
  const work = await workspace.session("echo 3 >a");
  expect(await allThatIsKept(workspace)).not.toContain(KEY);
  expect(work.leakedInto).toEqual([place]);
  expect(await workspace.subjects()).toEqual(["Clean"]);
  expect(await user.git("show", `${QUARANTINE}:a`)).toBe("3");
  await user.git("fsck", "--strict");
});

test("a key that only names an empty folder stops the collection", async () => {
  using user = new User();
  const workspace = await open(user);
  const script = `
    tree=$({ git ls-tree HEAD; printf '40000 tree %s\\t${KEY}\\n' "$(git mktree </dev/null)"; } | git mktree)
    git update-ref HEAD "$(git commit-tree -p HEAD -m Empty "$tree")"`;
  await expect(workspace.session(script)).rejects.toThrow("cannot be taken out");
  expect(await allThatIsKept(workspace)).not.toContain(KEY);
});

test("a key on a merged branch keeps the merge off the branch", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(`
    git switch -qc side; echo ${KEY} >notes; git add .; git commit -qm Leak; git rm -q notes; git commit -qm Hide
    git switch -q -; echo 2 >a; git commit -qam Clean; git merge -q --no-edit side`);
  expect(await workspace.subjects()).toEqual(["Clean"]);
});

test("quarantined work outlives its container, and comes back without the key", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(`echo before ${KEY} after >notes`);
  rmSync(workspace.copy.path, { recursive: true });
  await workspace.checkOut();
  expect((await workspace.session("true")).leakedInto).toEqual([]);
  expect(await user.git("show", `${BRANCH}:notes`)).toBe("before [credential] after");
  expect(await user.git("for-each-ref", QUARANTINE)).toBe("");
});

test.each(["true", `echo ${KEY} >.env`])(
  "a credential that becomes known later is looked for in the earlier commits too (%#)",
  async (script) => {
    using user = new User();
    const workspace = await open(user);
    await workspace.session(`echo renewed-0123456789 >notes; ${script}`);
    workspace.credentials.push("renewed-0123456789");
    expect((await workspace.session("rm notes")).leakedInto).toEqual(["notes"]);
    expect(await workspace.subjects()).toEqual([""]);
  },
);

test.skipIf(!Bun.which("git-lfs"))("a key never reaches the files of LFS", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("lfs", "install", "--local");
  await user.commit({ ".gitattributes": "*.bin filter=lfs -text\n" });
  const workspace = await Workspace.open(user);
  workspace.credentials = [KEY];
  expect((await workspace.session(`echo ${KEY} >a.bin`)).leakedInto).toEqual(["a.bin"]);
  expect(await allThatIsKept(workspace)).not.toContain(KEY);
});

test("a file that fsck rejects is named, and the rest of that commit and the later ones come back", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(`
    echo 2 >a; git commit -qam Before
    ${BAD_MODULES}; touch b c; git add .; git commit -qm Bad
    touch d; git add .; git commit -qm After`);
  const { leftInside } = await workspace.session("touch e");
  expect(leftInside).toEqual([".gitmodules, which git fsck rejects"]);
  expect(await workspace.subjects()).toEqual(["Before", "Bad", "After", "Leftovers"]);
  expect(await workspace.changes()).toEqual(["M a", "A b", "A c", "A d", "A e"]);
  expect((await workspace.session("true")).leftInside).toEqual(leftInside);
  await workspace.repository.git.text(["fsck", "--strict"]);

  await workspace.session("sed -i 's,[.][.]/,,' .gitmodules");
  expect(await workspace.changes()).toContain("A .gitmodules");
});

const withEntry = (entry: string) => `
  tree=$({ git ls-tree HEAD; printf '${entry}\\n' "$(git rev-parse HEAD:a)"; } | git mktree)
  git update-ref HEAD "$(git commit-tree -p HEAD -m Bad "$tree")"`;

test.each([
  [".git", withEntry("100644 blob %s\\t.git")],
  [".gitmodules", withEntry("120000 blob %s\\t.gitmodules")],
  [
    "the form of commit \\w{12}",
    `git update-ref HEAD "$(printf 'tree %s\\nparent %s\\nauthor nobody\\ncommitter nobody\\n\\nBad\\n' \\
      $(git rev-parse HEAD: HEAD) | git hash-object -t commit -w --literally --stdin)"`,
  ],
])("%s is left out as fsck rejects it", async (name, script) => {
  using user = new User();
  const workspace = await open(user);
  const { leftInside } = await workspace.session(`${script}; echo 2 >a`);
  expect(leftInside).toEqual([expect.stringMatching(`^${name}, which git fsck rejects`)]);
  expect(await workspace.subjects()).toEqual(["Bad", "Leftovers"]);
  expect(await workspace.changes()).toEqual(["M a"]);
  await workspace.repository.git.text(["fsck", "--strict"]);
});

test("what fsck rejects in the user's own commit is not blamed on the agent's files", async () => {
  using user = new User();
  const workspace = await open(user, { ".gitmodules": '[submodule "../x"]\npath = x\nurl = ./x\n' });
  await expect(workspace.session("echo 2 >a")).rejects.toThrow(
    /the commit that the sandbox started from.*gitmodulesName/s,
  );
});
