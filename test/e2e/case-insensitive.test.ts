// A real disk that ignores case, as a Mac's does. On Linux that is NTFS through FUSE, which needs root or sudo.
import { expect, test } from "bun:test";
import { User } from "../helpers/user.ts";
import { Workspace } from "../helpers/workspace.ts";

const AS_ROOT = process.getuid?.() === 0 ? [] : ["sudo", "--non-interactive"];

async function ignoreCase(user: User) {
  if (process.platform !== "linux") return undefined;
  const outside = { cwd: user.root };
  await user.must(["truncate", "--size=16M", "disk"], outside);
  await user.must([...AS_ROOT, "mkntfs", "--fast", "--force", "disk"], outside);
  const options = `ignore_case,uid=${process.getuid?.()},fmask=133`;
  await user.must([...AS_ROOT, "lowntfs-3g", "-o", options, "disk", user.project], outside);
  return { [Symbol.asyncDispose]: async () => void (await user.must([...AS_ROOT, "umount", user.project], outside)) };
}

test("apply keeps a file whose name differs only in case, unless the agent renamed it", async () => {
  using user = new User();
  await using _disk = await ignoreCase(user);
  // This disk lists every name in lower case, so git's own folder lives elsewhere.
  await user.git("init", "--quiet", "--initial-branch=main", `--separate-git-dir=${user.root}/git`);
  await user.git("config", "core.ignoreCase", "true");
  await user.commit({ ".gitignore": "notes.md\n", "tracked.md": "tracked" });
  user.write({ "notes.md": "precious" });
  const workspace = await Workspace.open(user);

  await workspace.session("echo agent >NOTES.md; echo agent >TRACKED.md; git add -f .");
  await expect(workspace.apply()).rejects.toThrow("in the way: NOTES.md, TRACKED.md");
  expect([user.read("notes.md"), user.read("tracked.md")]).toEqual(["precious", "tracked"]);

  await workspace.session("git rm -q NOTES.md tracked.md");
  await workspace.apply("squash");
  expect(await user.git("ls-files")).toBe(".gitignore\nTRACKED.md");
  expect([user.read("notes.md"), user.read("TRACKED.md")]).toEqual(["precious", "agent\n"]);
});
