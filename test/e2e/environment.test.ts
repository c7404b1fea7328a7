import { expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { BARE_IMAGE, BASE_IMAGE } from "../../scripts/environment/images.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

test("dependencies are installed by lockfile, in the devcontainer's image, and are not the agent's work", async () => {
  await using user = await SandboxUser.start(1);
  const bun = realpathSync(process.execPath);
  const image = await user.freshBase(BASE_IMAGE, `COPY ${basename(bun)} /usr/local/bin/bun`, dirname(bun));
  user.write({
    "vendor/answer/package.json": { name: "answer", version: "1.0.0" },
    "vendor/answer/index.js": "module.exports = 42;",
    "package.json": { name: "app", dependencies: { answer: "file:vendor/answer" } },
    ".devcontainer/devcontainer.json": `// Ours\n{ "image": "${image}", }`,
  });
  await user.must([bun, "install", "--lockfile-only"]);

  const { stdout, stderr } = await user.patchlab("create", "--tool=shell", "-p", `bun -p 'require("answer")'`);
  expect(stdout).toBe("42\n");
  expect(stderr).toMatch(
    /because .devcontainer\/devcontainer.json names it.*Setting up: bun install --frozen-lockfile.*No changes/s,
  );
});

test(".patchlab.json adds packages and variables; images lists what was built, and gc removes it", async () => {
  await using user = await SandboxUser.start(1);
  const base = await user.freshBase(BARE_IMAGE);
  user.write({ ".patchlab.json": { system_packages: ["procps"], environment_variables: { MODE: "a b" } } });
  const image = await user.must([BINARY, "build-image", "--tool=shell", "--image", base]);
  await user.plain("--image", base);
  expect(await user.inside("command -v pgrep; echo $MODE")).toBe("/usr/bin/pgrep\na b");
  const listed = async () =>
    JSON.parse(await user.must([BINARY, "images", "--json"])).filter(({ title }) => title.includes(base));
  expect(await listed()).toMatchObject([{ name: image, kind: "tool" }, { kind: "base" }]);

  expect(await user.must([BINARY, "gc", "--older-than", "0"])).toMatch(
    /Removed +sandbox.*image patchlab-tool.*image patchlab-base.*Freed .* MiB/s,
  );
  expect(await listed()).toEqual([]);
});

test("a memory limit bites and is reported, a repository can only tighten limits, and a rebuilt container keeps them", async () => {
  await using user = await SandboxUser.start(1);
  user.write({ ".patchlab/configuration.yaml": "resource_limits:\n  memory: 8g\n  pids: 64\n" });
  const { exitCode, stderr } = await user.create(
    "--tool=shell",
    "--memory",
    "32m",
    "-p",
    "head -c 200m /dev/zero | tail >/dev/null",
  );
  expect([exitCode, stderr]).toEqual([
    137,
    expect.stringContaining("ran out of memory, and a process was killed: its limit is 32 MiB"),
  ]);
  expect((await user.patchlab("exec", "--", "false")).stderr).toBe("");

  await user.must(["docker", "rm", "--force", ...(await user.containers())]);
  await user.patchlab("resume", "--no-interactive");
  const limits = await user.must([
    "docker",
    "inspect",
    "-f",
    "{{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}",
    ...(await user.containers()),
  ]);
  expect(limits).toBe(`${32 * 1024 ** 2} 64`);
});

test("what set-up leaves running is ended, even in a session of its own", async () => {
  await using user = await SandboxUser.start(1);
  await user.plain("--setup", "setsid sleep 999 & until pgrep -fx 'sleep 999' >/tmp/began; do :; done");
  expect(await user.inside("test -s /tmp/began; pgrep -fx 'sleep 999' || echo ended")).toBe("ended");
});

test("gc removes a container that has no sandbox, but never another state folder's", async () => {
  await using user = await SandboxUser.start(1);
  await using stranger = await SandboxUser.start(1);
  const [orphan] = await Promise.all([user.plain(), stranger.plain()]);
  await user.must(["rm", "-r", join(user.state, orphan)]);
  expect(JSON.parse(await user.succeed("gc", "--json"))).toMatchObject([
    { name: `patchlab-${orphan}`, keptBecause: null },
  ]);
  expect([(await user.containers()).length, (await stranger.containers()).length]).toEqual([0, 1]);
});
