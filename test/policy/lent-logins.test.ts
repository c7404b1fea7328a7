// A login that was renewed inside reaches the host, however the sandbox is left.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";
import { eventually } from "../helpers/terminal.ts";
import { writeFiles } from "../helpers/user.ts";

async function lender() {
  const user = await LocalUser.start();
  await user.idle();
  const staging = join(user.home, ".patchlab", user.archives()[0] ?? "", "scripted-staging");
  writeFiles(staging, { login: "lent" });
  const home = join(user.containers()[0]?.files ?? "", "home/patchlab");
  return Object.assign(user, {
    renewInside: () => writeFiles(home, { ".scripted/login": "renewed" }),
    hostLogin: () => user.read(join(staging, "login")),
  });
}

test.each(["stop", "diff"])("%s brings a renewed login back", async (command) => {
  await using user = await lender();
  user.renewInside();
  await user.succeed(command);
  expect(user.hostLogin()).toBe("renewed");
});

test("a session that is killed gives its login back before another command is run", async () => {
  await using user = await lender();
  const { child } = user.start([user.binary, "resume", "-p", "run: sleep 1000"]);
  await eventually(() => user.model.requests.length > 0);
  user.renewInside();
  child.kill("SIGKILL");
  await eventually(() => user.hostLogin() === "renewed", user.hostLogin, 15_000);
});
