import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { User } from "../helpers/user.ts";

test("context prints the handoff with the latest conversation's turns", async () => {
  using user = new User();
  await user.initRepository({ "src/a.ts": "" });
  await user.commit({}, "Second");
  const turns = ["Earlier", "Latest"].map((request) => ({ sessionID: request, model: "p/old", request }));
  user.write({ "new.txt": "", ".opencode/local-code/turns.json": turns });
  const flags = ["--cwd", "src", "--previous-model", "p/old", "--next-model", "p/new", "--log-limit", "1"];
  const { stdout, ...rest } = await user.patchlab("context", ...flags);
  expect(rest).toEqual({ stderr: "", exitCode: 0 });
  expect(stdout).toStartWith("[Local-code model handoff]\n");
  expect(stdout).toContain("Previous model: p/old\nNext model: p/new\n");
  expect(stdout).toContain("Work units:\n1. (p/old) Latest\n");
  expect(stdout).toMatch(/Status:\n {2}\?\? new.txt\n.*Latest commits:\n {2}\w{7} Second\n$/s);
});

test("under the name lc-opencode-context, that tool's flags give its JSON", async () => {
  using user = new User();
  await user.initRepository();
  const alias = join(user.home, "lc-opencode-context");
  symlinkSync(BINARY, alias);
  const repo = { name: "project", path: user.project };
  expect(JSON.parse(await user.must([alias, "--json", "--previousModel", "p/old"]))).toEqual({
    kind: "local-code-opencode-model-handoff",
    generatedAt: expect.stringMatching(/^\d{4}-.*Z$/),
    workspaceRoot: user.project,
    previousModel: "p/old",
    nextModel: "unknown",
    repos: [repo],
    repoStates: [{ repo, status: "", diffStat: "", log: await user.git("log", "--oneline") }],
    turnLog: [],
  });
});

test("a git failure is printed as one, and fails the command", async () => {
  using user = new User();
  await user.initRepository();
  user.write({ ".git/index": "damaged" });
  expect(await user.patchlab("context")).toEqual({
    stdout: expect.stringContaining("Status:\n  (unknown)"),
    stderr: expect.stringContaining("git status failed"),
    exitCode: 1,
  });
});

test.each([
  [[], "is not in a git repository", 1],
  [["--cwd", "nowhere"], "nowhere is not a folder", 1],
  [["--log-limit", "1.5"], "--log-limit must be a whole number", 2],
  [["--max-bytes", "10"], "--max-bytes must be a whole number from 2048", 2],
])("context %j fails with a reason", async (flags, reason, exitCode) => {
  using user = new User();
  expect(await user.patchlab("context", ...flags)).toEqual({
    stdout: "",
    stderr: expect.stringContaining(reason),
    exitCode,
  });
});
