// What the warm cache asks of a real engine. Its rules are tested in policy/warm-cache.test.ts.
import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

const FLAGS = ["--tool=shell", "--image", BASE_IMAGE, "--setup", "echo 1 >installed"];

async function startWarm() {
  const user = await SandboxUser.start(1, undefined, { a: "1\n", b: "2\n" });
  user.madeImages = true;
  await user.succeed("warm", ...FLAGS);
  return user;
}

async function imageOfContainer(user: SandboxUser) {
  return user.must(["docker", "inspect", "--format={{.Config.Image}}", ...(await user.containers())]);
}

test("a saved image has what set-up made, and git sees what the agent changes in it", async () => {
  await using user = await startWarm();
  // Two files of one size and age: only their inodes tell git that one replaced the other.
  expect(await user.patchlab("create", ...FLAGS, "-p", "cat installed; mv a b")).toMatchObject({
    exitCode: 0,
    stdout: "1\n",
    stderr: expect.stringContaining("2 files changed"),
  });
  expect(await imageOfContainer(user)).toStartWith("patchlab-warm");
});

test("a saved image is listed, and a sandbox starts cold once it has been pruned", async () => {
  await using user = await startWarm();
  const images = JSON.parse(await user.succeed("images", "--json")).filter(
    ({ kind, name }) => kind === "warm" && name.startsWith("patchlab-warm"),
  );
  expect(images).toHaveLength(1);
  await user.must(["docker", "rmi", images[0].name]);
  expect(await user.succeed("create", ...FLAGS, "-p", "cat installed")).toBe("1");
  expect(await imageOfContainer(user)).toStartWith("patchlab-tool");
});

test("an image that another command finishes just as a start has missed it is used", async () => {
  await using user = await startWarm();
  const { name } = JSON.parse(await user.succeed("images", "--json")).find((one) => one.name.includes("-warm"));
  const aside = `aside:${crypto.randomUUID()}`;
  await user.must(["docker", "tag", name, aside]);
  await user.must(["docker", "rmi", name]);
  const wrapper = `#!/bin/sh
    "$DOCKER" "$@" && exit
    code=$?
    [ "$1" != run ] || { "$DOCKER" tag ${aside} ${name} && "$DOCKER" rmi ${aside}; } >/dev/null
    exit $code`;
  user.writeHome({ "bin/docker": wrapper });
  chmodSync(join(user.home, "bin/docker"), 0o755);
  const env = { DOCKER: Bun.which("docker"), PATH: `${user.home}/bin:${user.env.PATH}` };
  await user.must([user.binary, "create", ...FLAGS, "--no-interactive"], { env });
  expect(await imageOfContainer(user)).toBe(name);
});

test("a subfolder whose language the given base lacks is left out, and the rest is cached", async () => {
  await using user = await SandboxUser.start(1, undefined, { "tools/requirements.txt": "pytest\n" });
  user.madeImages = true;
  const result = await user.patchlab("warm", "--tool=shell", "--image", BASE_IMAGE);
  expect(result).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("the image has no python3") });
});
