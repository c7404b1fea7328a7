import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { User } from "../helpers/user.ts";

test("the binary ignores the .env and bunfig.toml of the folder it runs in", async () => {
  using user = new User();
  user.write({
    ".env": "PATCHLAB_VERBOSE=1\n",
    "bunfig.toml": 'preload = ["./preload.ts"]\n',
    "preload.ts": 'await Bun.write("preloaded", "");',
  });
  expect(await user.patchlab("--version")).toEqual({ stdout: `${version}\n`, stderr: "", exitCode: 0 });
  expect((await user.patchlab("nonsense")).stderr).not.toContain("debug:");
  expect(existsSync(join(user.project, "preloaded"))).toBe(false);
});

test("usage errors go to stderr, name the nearest choice and exit with 2", async () => {
  using user = new User();
  expect(await user.patchlab("lsit")).toEqual({
    stdout: "",
    stderr: "error: Unknown command lsit\n  The nearest is patchlab list\n",
    exitCode: 2,
  });
  expect(await user.patchlab("constructor")).toMatchObject({ stdout: "", exitCode: 2 });
  expect(await user.patchlab("list", "--bogus")).toMatchObject({ stdout: "", exitCode: 2 });
});

test.each([
  [["rm"], "patchlab destroy"],
  [["status"], "patchlab list"],
  [["plugin", "list"], "patchlab plugin status"],
  [["exec", "ls", "-la"], "go after --"],
  [["create", "--no-interactive", "Fix the bug"], "A task goes after -p"],
  [["apply", "--merge", "squash"], "--merge=squash"],
  [["apply", "work.patch"], "patchlab apply . work.patch"],
])("the slip %j is answered with %s", async (args, hint) => {
  using user = new User();
  user.write({ "work.patch": "" });
  expect((await user.patchlab(...args)).stderr).toContain(hint);
});
