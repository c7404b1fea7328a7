import { expect, test } from "bun:test";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { changesSince, takeSnapshot } from "../../src/handoff/snapshot.ts";
import { User } from "../helpers/user.ts";

const NEVER = new AbortController().signal;

async function changedBy(user, work, repository = user.project) {
  const before = await takeSnapshot(repository, join(user.root, crypto.randomUUID()), NEVER);
  await work();
  return (await changesSince(before, NEVER)).map(({ path, diffStat }) => `${path}: ${diffStat}`);
}

test("a second edit of the same line counts, and earlier changes do not", async () => {
  using user = new User();
  await user.initRepository({ "a.txt": "0\n", "b.txt": "0\n" });
  user.write({ "a.txt": "1\n", "b.txt": "1\n", "new.txt": "1\n" });
  expect(await changedBy(user, () => user.write({ "a.txt": "2\n", "new.txt": "1\n" }))).toEqual([
    "a.txt: modified (+1 -1)",
  ]);
});

test("work committed during the turn counts, and merely committing does not", async () => {
  using user = new User();
  await user.initRepository();
  user.write({ "earlier.txt": "1\n" });
  expect(await changedBy(user, () => user.commit({ "a.txt": "1\n2\n" }))).toEqual(["a.txt: added (+2 -0)"]);
});

test("every kind of file is named, with no commits yet", async () => {
  using user = new User();
  await user.git("init", "--quiet");
  user.write({ ".gitignore": "ignored\n", gone: "1\n", folder: "1\n", "same.bin": new Uint8Array(5 << 20) });
  const changes = await changedBy(user, async () => {
    for (const name of ["gone", "folder"]) rmSync(join(user.project, name));
    user.write({ ignored: "1", "folder/x": "1\n", "t\tü\n": "1\n", "a.bin": "\0", "big.bin": new Uint8Array(5 << 20) });
    user.write({ ".opencode/local-code/turns.json": "[]" });
    symlinkSync("nowhere", join(user.project, "link"));
    await user.git("init", "--quiet", "nested");
  });
  expect(changes).toEqual([
    "a.bin: added (binary)",
    "folder: deleted (+0 -1)",
    "folder/x: added (+1 -0)",
    "gone: deleted (+0 -1)",
    "link: added (+1 -0)",
    "t\tü\n: added (+1 -0)",
    "big.bin: changed (large file)",
  ]);
});

test("a worktree in a conflicted merge is measured, and .git is left as it was", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("config", "core.splitIndex", "true");
  await user.git("worktree", "add", "--quiet", "../other");
  await user.commit({ "README.md": "ours\n" });
  user.write({ "../other/README.md": "theirs\n" });
  await user.git("-C", "../other", "commit", "--quiet", "--all", "--message", "Theirs");
  await expect(user.git("-C", "../other", "merge", "main")).rejects.toThrow("CONFLICT");

  const gitFiles = () => user.must(["find", ".git", "-type", "f", "-exec", "cksum", "{}", "+"]);
  const before = await gitFiles();
  const resolve = () => user.write({ "../other/README.md": "ours\n" });
  expect(await changedBy(user, resolve, join(user.root, "other"))).toEqual(["README.md: modified (+0 -4)"]);
  expect(await gitFiles()).toBe(before);
});

test("too many uncommitted files are refused", async () => {
  using user = new User();
  await user.initRepository();
  user.write(Object.fromEntries(Array.from({ length: 5001 }, (_, index) => [`many/${index}`, ""])));
  await expect(changedBy(user, () => {})).rejects.toThrow("more than 5000 files");
});
