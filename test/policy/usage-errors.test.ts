import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

test.each([
  [[], "The TUI needs a terminal"],
  [["-p", "x", "--no-interactive"], "cannot be combined"],
  [["--no-interactive", "--passthrough=--pure"], "--passthrough has no effect"],
  [["--prompt-file", "README.md"], "--prompt-file needs a prompt"],
  [["-p"], "The prompt is empty"],
  [["-p", "x", "--host-port", "99999"], "takes a port"],
])("create %j is a usage error that leaves nothing behind", async (args, message) => {
  await using user = await LocalUser.start();
  expect(await user.create(...args)).toEqual({ exitCode: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(user.archives()).toEqual([]);
});

test.each([
  [["create", "-p", "Hello", "--max-cost", "free"], 2, "--max-cost takes US dollars"],
  [["create", "-p", "Hello", "--attempts", "3"], 2, "--attempts needs --verify"],
  [["create", "-p", "Hello", "--verify", " "], 2, "would always pass"],
  [["create", "-p", "Hello", "--escalate", "a/b,,c/d"], 2, "takes profile names"],
  [["create", "-p", "Hello", "--escalate", "a/b,c/d", "--passthrough=--model=e/f"], 2, "cannot be combined"],
  [["resume", "abc", "-p", "Hello"], 1, "abc"],
  [["compare", "-p", "Hello", "--with", "a/b,c/d"], 1, "repository"],
  [["compare", "--with", "a/b,c/d"], 2, "needs a task"],
])("%j fails, and still writes a report", async (args, exitCode, reason) => {
  await using user = await LocalUser.start();
  rmSync(join(user.project, ".git"), { recursive: true });
  expect(await user.patchlab(...args, "--report", "../report.json")).toMatchObject({
    exitCode,
    stderr: expect.stringContaining(reason),
  });
  expect([JSON.parse(user.read("../report.json"))].flat()).toMatchObject([
    { formatVersion: 1, id: null, status: "failed", exitCode, error: expect.stringContaining(reason) },
  ]);
});

test.each([
  ["create", "--memory=zz"],
  ["resume", "ffff"],
])("the report of %s %s has no attempt", async (name, word) => {
  await using user = await LocalUser.start();
  await user.patchlab(name, word, "-p", "Hello", "--verify=true", "--report=../report.json");
  expect(JSON.parse(user.read("../report.json"))).toMatchObject({ attempts: [], check: null });
});

test("help COMMAND is that command's help", async () => {
  await using user = await LocalUser.start();
  for (const args of [[], ["apply"]])
    expect(await user.succeed("help", ...args)).toBe(await user.succeed(...args, "--help"));
});
