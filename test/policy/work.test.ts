import { expect, test } from "bun:test";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";
import { manifest } from "../helpers/manifest.ts";

test("patch and apply carry what exec did", async () => {
  await using user = await LocalUser.start();
  await user.git("clone", "-q", ".", "../clone");
  user.write({ mine: "uncommitted" });
  await user.idle();
  const bytes = new Uint8Array([0, 255, 13, 10]);
  const result = await user.run([user.binary, "exec", "--", "sh", "-c", 'cat >"$1"; exit 7', "sh", "--help me"], {
    input: bytes,
  });
  expect(result).toEqual({ exitCode: 7, stdout: "", stderr: "" });

  await user.succeed("patch", "-o", "../work.patch");
  await user.succeed("apply", "../clone", "../work.patch");
  expect(await Bun.file(join(user.root, "clone/--help me")).bytes()).toEqual(bytes);
  expect(await user.git("-C", "../clone", "status", "--short")).toBe('?? "--help me"');
  expect(await user.patchlab("apply", "../clone", "../work.patch")).toMatchObject({ exitCode: 1 });

  expect((await user.patchlab("apply", "--merge", "--dry-run")).stdout).toContain("Would add 2 commits");
  expect(await user.git("log", "--format=%s")).toBe("Start");
  await user.succeed("apply", "--merge");
  expect(await user.git("ls-files")).toBe("--help me\nREADME.md");
});

test("a staged key in the agent's work is an error until it is taken out", async () => {
  await using user = await LocalUser.start();
  user.env.SCRIPTED_API_KEY = "gsk_0123456789abcdef";
  const id = await user.idle();
  await user.inside("echo $SCRIPTED_API_KEY >notes.txt");
  const { exitCode, stdout, stderr } = await user.patchlab("diff", "--verbose");
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(`refs/patchlab/${id}/quarantine`);
  expect(stderr).not.toContain("gsk_0123456789abcdef");
  await user.inside("echo harmless >notes.txt");
  expect(await user.patchlab("diff")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("+harmless") });
  const told = await user.patchlab("resume", "-p", "run: echo $SCRIPTED_API_KEY gsk_0123456789abcdef");
  expect(told.stdout).toBe("Output: [credential] [credential]\n");
  expect(told.stderr).toContain("$SCRIPTED_API_KEY [credential]");
});

test("work done through exec outlives both its container and the worktree that it came from", async () => {
  await using user = await LocalUser.start();
  await user.git("worktree", "add", "-q", "../side");
  await user.plain("../side");
  await user.inside("echo kept >new");
  await user.removeContainers();
  await user.git("worktree", "remove", "../side");
  await user.succeed("apply");
  await user.succeed("destroy");
  expect([user.read("new"), await user.git("branch", "--list", "patchlab/*")]).toEqual(["kept\n", ""]);
});

test("two repositories each get a branch, and are applied separately", async () => {
  await using user = await LocalUser.start();
  await user.git("clone", "-q", ".", "../lib");
  await user.commit({ "web/page": "1\n", "private/notes": "1\n" });
  const edit = "ls; echo 2 >site/page; echo 2 >lib/README.md; ls project";
  const { stdout } = await user.create("--tool=shell", "web", "--mount", "site", "--source", "../lib", "-p", edit);
  expect(stdout).toBe("lib\nproject\nsite\nweb\n");

  expect(await user.patchlab("apply")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--repository") });
  expect(await user.succeed("patch", "--repository", "lib")).toStartWith("diff --git a/README.md");
  await user.succeed("apply", "--repository", ".");
  expect([user.read("web/page"), user.read("../lib/README.md")]).toEqual(["2\n", "# Sample\n"]);
  expect((await user.patchlab("destroy")).exitCode).toBe(1);
  await user.succeed("apply", "--repository", "../lib");
  await user.succeed("destroy");
  expect([user.read("../lib/README.md"), await user.git("-C", "../lib", "branch")]).toEqual(["2\n", "* main"]);
});

test("a repository that cannot be collected does not hold the next one back", async () => {
  await using user = await LocalUser.start();
  await user.git("clone", "-q", ".", "../lib");
  const edit = "echo 2 >lib/README.md; echo damaged >project/.git/index";
  const { exitCode, stderr } = await user.create("--tool=shell", ".", "--source", "../lib", "-p", edit);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`The work in ${user.project} was not collected`)]);
  expect(await user.git("-C", "../lib", "log", "--branches=patchlab/*", "-1", "-p")).toContain("+2");
});

test("a refusal by a filter and a key in a refused file are each named", async () => {
  await using user = await LocalUser.start();
  user.env.SCRIPTED_API_KEY = "gsk_0123456789abcdef";
  await user.commit({ ".gitattributes": "vault filter=crypt\n" });
  await user.idle();
  await user.inside("echo $SCRIPTED_API_KEY >.env; echo plain >vault");
  const { exitCode, stdout, stderr } = await user.patchlab("diff");
  expect([exitCode, stdout]).toEqual([0, ""]);
  expect(stderr).toContain("Refused changes to vault, because your crypt filter is not set up");
  expect(stderr).toContain("left out or in a submodule: .env\n");
  expect(stderr).toContain("One of your credentials was in .env, and is saved as [credential]");
});

test("a run that is refused halfway keeps the sandbox that has its work", async () => {
  await using user = await LocalUser.start();
  user.writeHome({
    ".config/patchlab/tools/echo.yaml": manifest({ prompt_launch_command: ["sh", "-c", "{{prompt}}"] }),
  });
  // Fits by itself, and no longer with the check's output.
  const prompt = "touch work #".padEnd(100 * 1024 - 10, "x");
  const { exitCode, stderr } = await user.create("--tool=echo", "-p", prompt, "--verify", "false");
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("at most 100 KiB")]);
  expect(await user.succeed("diff")).toContain("a/work");
});

test("a check that saw refused files is doubted, and each way to lose work comes with its remedy", async () => {
  await using user = await LocalUser.start();
  const flags = ["--verify", "test -e fixture.pem", "--report", "../report.json"];
  const { stderr } = await user.create("--tool=shell", "-p", "echo 1 | tee fixture.pem work", ...flags);
  expect(stderr).toContain("The check saw changes that are not on the branch: fixture.pem");
  expect(JSON.parse(user.read("../report.json")).repositories).toMatchObject([{ refused: ["fixture.pem"] }]);

  await user.git("switch", "--detach");
  expect((await user.patchlab("apply")).stderr).toContain("HEAD is on no branch");
  const [, patch = ""] = /get them with: git apply (.*)/.exec((await user.patchlab("destroy")).stderr) ?? [];
  await user.git("apply", patch);
  expect(user.read("fixture.pem")).toBe("1\n");
});
