import { expect, test } from "bun:test";
import { GitHub } from "../helpers/github.ts";
import { LocalUser } from "../helpers/local-user.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const refusal = (text: string) => ({ exitCode: 1, stderr: expect.stringContaining(text) });
const edit = (from: string, to: string) => `sed 's/^${from}$/${to}/' a >tmp; mv tmp a`;

test("a pull request has the agent's work alone, and grows without losing what others add", async () => {
  await using user = await LocalUser.start(undefined, { a: LINES });
  using github = await GitHub.start(user);
  await user.commit({ unpushed: "private commit\n" });
  user.write({ "notes.txt": "private notes\n" });
  const task = `run: ${edit("1", "agent")}\nprintf '%s\\n' '\`\`\`' '@all <!-- /patchlab -->'`;
  await user.create("--name=fix", "-p", task, "--verify=false", "--attempts=1");

  github.refusal = "Drafts are not supported here";
  expect(await user.patchlab("pr", "--draft")).toMatchObject(refusal(github.refusal));
  github.refusal = undefined;
  const opened = await user.patchlab("pr", "--draft");
  const [pull] = github.pulls;
  expect(opened).toMatchObject({ exitCode: 0, stdout: `${pull.html_url}\n` });
  expect(opened.stderr).toMatch(/check failed.*left out: notes.txt.*1 commit that origin\/main lacks/s);
  expect(pull).toMatchObject({ draft: true, base: { ref: "main" }, title: task.split("\n")[0] });
  expect(pull.body).toMatch(/check failed with exit code 1.*````text\nOutput: ```\n@all <!-- \/patchlab -->\n````/s);
  const branch = pull.head.replace("acme:", "");
  expect(await github.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("private");

  await github.commit(branch, { theirs: "theirs\n" });
  pull.body = `Before\n${pull.body}\nAfter`;
  await user.succeed("resume", "-p", `run: ${edit("agent", "again")}`, "--verify=true");
  expect(await user.succeed("pr")).toBe(pull.html_url);
  expect(await github.git("diff", "--name-only", "main", branch)).toBe("a\ntheirs");
  expect(await github.git("show", `${branch}:a`)).toStartWith("again");
  expect(pull.body).toMatch(/^Before\n[^@]*check passed[^@]*\nAfter$/);

  await user.inside("touch more");
  Object.assign(pull, { state: "closed", merged_at: "2026-01-01" });
  expect(await user.patchlab("pr")).toMatchObject(refusal("is merged"));
  expect(github.pulls).toHaveLength(1);
});

test("nothing is pushed without gh, a login, a branch of its own or a right to push, and a fork is used", async () => {
  await using user = await LocalUser.start();
  using github = await GitHub.start(user);
  await user.idle();
  await user.inside("touch new");
  const pr = (env: object, ...args: string[]) => user.run([user.binary, "pr", ...args], { env });

  expect(await pr({ PATH: user.home })).toMatchObject(refusal("needs gh"));
  expect(await pr({ GH_TOKEN: undefined })).toMatchObject(refusal("not signed in"));
  expect(await pr({}, "--branch=main")).toMatchObject(refusal("is not this sandbox's"));
  github.permission = "READ";
  expect(await pr({})).toMatchObject(refusal("gh repo fork"));

  await user.git("remote", "rename", "origin", "upstream");
  await user.git("clone", "--quiet", "--bare", github.folder(), github.folder("me/app"));
  await user.git("remote", "add", "origin", github.url("me/app"));
  await user.succeed("pr", "--branch=fix");
  expect(github.pulls).toMatchObject([{ head: "me:fix" }]);
  expect(await user.git("-C", github.folder("me/app"), "diff", "--name-only", "main", "fix")).toBe("new");
  expect(await github.git("log", "--all", "--format=%s")).toBe("Start");
  await user.succeed("destroy");
});

test("the base is the branch that the sandbox started from, and LFS files are uploaded", async () => {
  await using user = await LocalUser.start(undefined, { ".gitattributes": "*.bin filter=lfs -text\n" });
  using github = await GitHub.start(user);
  await user.git("lfs", "install", "--local", "--skip-repo");
  await user.git("config", "lfs.url", `file://${github.folder()}`);
  await user.git("switch", "--quiet", "--detach");
  await user.commit({ release: "" });
  await user.git("push", "--quiet", "origin", "HEAD:refs/heads/release");
  await user.idle();
  await user.inside("echo large >data.bin");
  await user.succeed("pr");
  expect(github.pulls).toMatchObject([{ base: { ref: "release" } }]);
  const uploaded = await user.must(["find", "lfs/objects", "-type", "f"], { cwd: github.folder() });
  expect(uploaded).toEndWith(Bun.SHA256.hash("large\n", "hex"));
});
