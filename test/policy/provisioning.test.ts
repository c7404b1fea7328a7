import { expect, test } from "bun:test";
import { LocalUser } from "../helpers/local-user.ts";

const KEY = "sk-made-up-for-the-order";

/** The steps that security rests on, as the engine saw them since the last container was made. */
function steps(user: LocalUser) {
  const log = user.engine.log();
  const names = log
    .slice(log.findLastIndex(({ action }) => action === "create"))
    .flatMap(({ action, mark, argv, input }) => {
      if (action === "end all" || action === "isolate" || action === "save") return action;
      if (input?.includes(KEY)) return "credentials";
      if (action === "run" && mark === "setup") return "set up";
      return argv?.some((word) => word.includes("git read-tree -m -u")) ? "check out" : [];
    });
  return names.filter((name, index) => name !== names[index - 1]);
}

async function start() {
  const user = await LocalUser.start();
  user.env.SCRIPTED_API_KEY = KEY;
  return user;
}

const LOCKED = ["--network=locked", "--keys=copy", "--setup", "true"];

test("a new sandbox is checked out, set up and isolated, and only then gets credentials", async () => {
  await using user = await start();
  expect((await user.create("-p", "run: echo $SCRIPTED_API_KEY", ...LOCKED)).stdout).toBe("Output: [credential]\n");
  expect(steps(user)).toEqual(["check out", "set up", "end all", "isolate", "credentials"]);
  expect(
    user.engine
      .log()
      .flatMap(({ argv }) => argv ?? [])
      .join(),
  ).not.toContain(KEY);
});

test("a rebuilt container gets the agent's work only once it is isolated", async () => {
  await using user = await start();
  await user.succeed("create", "-p", "run: echo 1 >work", ...LOCKED);
  await user.removeContainers();
  expect((await user.patchlab("resume", "-p", "run: cat work")).stdout).toBe("Output: 1\n");
  expect(steps(user)).toEqual(["check out", "set up", "end all", "isolate", "check out", "credentials"]);
  expect(user.model.requests.at(-1)?.history).toEqual(["run: echo 1 >work"]);
});

test("an image for the cache gets no credentials, and a start from it is isolated before they enter", async () => {
  await using user = await start();
  await user.succeed("warm", "--setup", "true");
  expect(steps(user)).toEqual(["check out", "set up", "end all", "save"]);
  await user.idle(...LOCKED);
  expect(steps(user).filter((name) => name !== "check out")).toEqual(["isolate", "credentials"]);
});
