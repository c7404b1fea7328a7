// What must hold on every kind of engine. Each is in another network, so models are reached through the tunnel.
import { expect, setDefaultTimeout, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { lacksEngine, serveOverSsh, startEngine, useClientOf } from "../helpers/engines.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

// Each test starts an engine and builds its images from nothing.
setDefaultTimeout(480_000);

const MEGABYTE = 1e6;
const INTERFACES = "cut -d: -f1 -s /proc/net/dev | tr -d ' '";

async function keepsTheContract(user: SandboxUser) {
  const create = user.createCommand("--network=locked", "-p", "run: echo one >made; cat made");
  expect(await user.must(create)).toContain("Output: one");
  expect(await user.inspect()).toMatchObject({ proxy: "tunnel", status: "idle" });
  expect(await user.inside(INTERFACES)).toBe("lo");

  await user.must(["docker", "rm", "--force", ...(await user.containers())]);
  expect(await user.must([BINARY, "resume", "-p", "run: echo two >>made"])).toContain("Output:");
  expect(await user.inside(INTERFACES)).toBe("lo");
  await user.must([BINARY, "apply"]);
  expect(user.read("made")).toBe("one\ntwo\n");
  await user.must([BINARY, "destroy"]);
  expect(await user.containers()).toEqual([]);

  const images = JSON.parse(await user.must([BINARY, "images", "--json"]));
  expect(images).toMatchObject([{ kind: "tool" }, { kind: "base" }]);
  // OpenCode is over 200 MB, and about half that compressed. With the base below it, it would be over 400.
  expect(images[0].bytes).toBeWithin(200 * MEGABYTE, 500 * MEGABYTE);
  const collected = await user.patchlab("gc", "--older-than=0");
  expect(collected.stdout).toMatch(/Removed +image patchlab-tool.*Removed +image patchlab-base/s);
  expect(await user.must([BINARY, "images", "--json"])).toBe("[]");
  return collected;
}

test.skipIf(lacksEngine("the contract on the current Docker", "current"))(
  "the current Docker keeps the contract, whichever builder is chosen, and gc frees only our build cache",
  async () => {
    await using engine = await startEngine("current");
    await using user = await SandboxUser.start(1);
    useClientOf(user, engine.box);
    user.env.DOCKER_HOST = engine.box.host;
    expect(await user.must(["docker", "info"])).toContain("io.containerd.snapshotter");
    await user.must(["docker", "build", "--tag=theirs", "-"], { input: `FROM ${BASE_IMAGE}\nRUN touch /theirs` });
    await user.must(["docker", "rmi", "theirs"]);
    const nowhere = `unix://${user.root}/none.sock`;
    await user.must(["docker", "buildx", "create", "--name=other", "--driver=remote", "--use", nowhere]);
    user.env.BUILDX_BUILDER = "other";

    const { stderr } = await keepsTheContract(user);
    expect(stderr).toMatch(/Docker keeps 2\d\d.* MiB of build cache.*docker builder prune/);
    const cache = await user.must(["docker", "buildx", "du", "--builder=default", "--verbose"]);
    expect(cache).toContain("touch /theirs");
    expect(cache).not.toMatch(/opencode|prepare-base/);

    await user.must([BINARY, "warm", "--tool=shell", "--image", BASE_IMAGE, "--setup", "head -c 30M /dev/zero >~/big"]);
    const [entry = ""] = readdirSync(join(user.state, "cache/warm"));
    const { bytes } = JSON.parse(readFileSync(join(user.state, "cache/warm", entry, "entry.json"), "utf8"));
    expect(bytes).toBeWithin(28 * MEGABYTE, 36 * MEGABYTE);
  },
);

for (const [name, kind, sign] of [
  ["Docker 20.10", "classic", "Server Version: 20.10"],
  ["rootless Docker", "rootless", "rootless"],
] as const) {
  test.skipIf(lacksEngine(`the contract on ${name}`, kind))(`${name} keeps the contract`, async () => {
    await using engine = await startEngine(kind);
    await using user = await SandboxUser.start(1);
    useClientOf(user, engine.box);
    user.env.DOCKER_HOST = engine.box.host;
    expect(await user.must(["docker", "info"])).toContain(sign);
    await keepsTheContract(user);
  });
}

test.skipIf(lacksEngine("the contract over ssh", "current"))(
  "an engine over ssh keeps the contract on one connection, and a sandbox remembers its context",
  async () => {
    await using engine = await startEngine("current");
    await using user = await SandboxUser.start(2);
    useClientOf(user, engine.box);
    const ssh = await serveOverSsh(user, engine.box);
    await user.must(["docker", "context", "create", "far", "--docker", "host=ssh://engine"]);
    const env = { DOCKER_HOST: undefined, DOCKER_CONTEXT: "far" };
    expect(await user.must(user.createCommand("-p", "run: echo far >made"), { env })).toContain("Output:");
    expect(await user.containers()).toEqual([]);
    expect(await user.inspect()).toMatchObject({ engine: { context: "far" }, proxy: "tunnel", status: "idle" });
    expect(await user.inside("cat made")).toBe("far");
    await user.must([BINARY, "destroy", "--force"]);
    // Commands that start side by side, before there is a connection to share, each log in.
    const logins = ssh.logins();
    expect(logins).toBeWithin(1, 4);

    user.env.DOCKER_HOST = "ssh://engine";
    await keepsTheContract(user);
    // Only the contract's own three `docker` commands have logged in since.
    expect(ssh.logins()).toBe(logins + 3);

    ssh.configure(`ControlPath "${user.root}/unused"\nControlMaster no\n`);
    await user.must([BINARY, "images"]);
    expect(ssh.logins()).toBeGreaterThan(logins + 3);
  },
);
