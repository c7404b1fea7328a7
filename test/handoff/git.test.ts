import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../src/handoff/git.ts";
import { eventually } from "../helpers/terminal.ts";
import { User } from "../helpers/user.ts";

test("a git that is terminated from outside runs again", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("config", "alias.fragile", "!test -e struck || { touch struck; kill $PPID; }; echo done");
  expect(await git({ cwd: user.project, deadline: new AbortController().signal }, ["fragile"])).toBe("done");
});

test("a git that hangs is given up at the deadline", async () => {
  using user = new User();
  await user.initRepository();
  await user.git("config", "alias.hang", "!touch started; while test -e started; do sleep 0.1; done");
  const deadline = new AbortController();
  const running = git({ cwd: user.project, deadline: deadline.signal }, ["hang"]);
  await eventually(() => existsSync(join(user.project, "started")));
  deadline.abort();
  await expect(running).rejects.toThrow("git hang timed out");
});

test("a missing git is named as the cause", async () => {
  using user = new User();
  const place = { cwd: user.project, deadline: new AbortController().signal, env: { PATH: user.home } };
  await expect(git(place, ["status"])).rejects.toThrow("git is not on PATH");
});
