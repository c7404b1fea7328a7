import { expect, test } from "bun:test";
import { join } from "node:path";
import { isApplied } from "../../src/sandbox/state/applied.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { writeFiles } from "../helpers/user.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const refusal = (text: string, exitCode = 1) => ({ exitCode, stderr: expect.stringContaining(text) });
const edit = (from: string, to: string) => `sed 's/^${from}$/${to}/' a >tmp; mv tmp a`;
const seemsApplied = (user: LocalUser, id: string) =>
  isApplied(JSON.parse(user.read(join(user.state, id, "sandbox.json"))));

test("paths are taken from the current folder, and the rest stays unapplied until a later apply", async () => {
  await using user = await LocalUser.start(undefined, { "src/a": "a\n", "src/c": "c\n", b: "b\n" });
  const id = await user.idle();
  await user.inside("echo 1 | tee src/* b; git commit -qam First; echo 2 | tee src/*; git commit -qam Second");
  const applyInSource = (path: string) =>
    user.run([user.binary, "apply", "--", path], { cwd: join(user.project, "src") });
  expect(await applyInSource("b")).toMatchObject(refusal("matches none", 2));
  expect(await applyInSource(".")).toMatchObject({ exitCode: 0 });
  expect([user.read("src/a"), user.read("b"), seemsApplied(user, id)]).toEqual(["2\n", "b\n", false]);
  expect(await user.patchlab("destroy")).toMatchObject(refusal("not applied"));

  await user.commit({ "src/a": "mine\n" }, "Mine");
  await user.inside("echo 3 >src/c; git commit -qam Third");
  await user.succeed("apply");
  expect(await user.git("log", "--format=%s")).toBe("Third\nFirst\nMine\nSecond\nFirst\nStart");
  expect([user.read("src/a"), user.read("b"), seemsApplied(user, id)]).toEqual(["mine\n", "1\n", true]);
});

test("a branch has none of the user's edits, and destroy takes what is applied, or several by name", async () => {
  await using user = await LocalUser.start(undefined, { a: LINES });
  user.write({ a: LINES.replace("9", "mine"), "notes.txt": "private\n" });
  const [id] = await Promise.all(["one", "two", "three"].map((name) => user.idle("--name", name)));
  const inside = (name: string, script: string) => user.succeed("exec", name, "--", "sh", "-ec", script);
  await Promise.all([inside("one", edit("1", "agent")), inside("two", edit("mine", "agent"))]);

  expect(await user.patchlab("apply", "two", "--branch=b")).toMatchObject(refusal("your uncommitted edits in a"));
  expect(await user.patchlab("apply", "one", "--branch=main")).toMatchObject(refusal("main already"));
  expect(await user.patchlab("apply", "one", `--branch=patchlab/${id}-2`)).toMatchObject(refusal("is kept for", 2));
  expect(await user.patchlab("apply", "one", "--branch=b")).toMatchObject(refusal("left out: a, notes.txt", 0));
  expect(await user.git("show", "b:a")).toBe(LINES.replace("1", "agent").trim());
  expect(await user.git("rev-parse", "b^")).toBe(await user.git("rev-parse", "main"));
  expect([await user.git("status", "--short"), seemsApplied(user, id)]).toEqual([" M a\n?? notes.txt", true]);

  writeFiles(user.engine.container(`patchlab-${id}`).files, { "home/patchlab/workspace/uncollected": "" });
  expect((await user.patchlab("destroy", "--applied")).stderr).not.toContain("Destroyed");
  await user.succeed("apply", "one", "--branch=b");
  expect((await user.patchlab("destroy", "--applied")).stderr.match(/Destroyed.*/g)).toEqual(["Destroyed sandbox one"]);
  expect(await user.patchlab("destroy", "none", "two", "three")).toMatchObject(refusal("Not destroyed: none, two\n"));
  expect(user.archives()).toHaveLength(1);
});

test("apply warns while the agent works and after a failed check, and a conflict can be undone as it says", async () => {
  let meanwhile = { stderr: "" };
  await using user = await LocalUser.start(async ({ toolResults }) => {
    if (toolResults.length === 0) return { shell: "echo agent | tee README.md new" };
    meanwhile = await user.patchlab("apply", "--dry-run");
    return { text: "Done" };
  });
  await user.create("--name=fix", "-p", "Work", "--verify=false", "--attempts=1");
  expect(meanwhile.stderr).toContain("still working");

  user.write({ "README.md": "mine\n" });
  const { stderr } = await user.patchlab("apply");
  expect(stderr).toMatch(/check failed with exit code 1.*patchlab update fix; patchlab resume fix -p "resolve it"/s);
  expect(user.read("README.md")).toBe("<<<<<<< yours\nmine\n=======\nagent\n>>>>>>> agent\n");
  await user.must(["sh", "-c", /undo this with: (.*)/.exec(stderr)[1]]);
  expect([user.read("README.md"), await user.git("status", "--short")]).toEqual(["mine\n", " M README.md"]);
});
