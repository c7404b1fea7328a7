// The contract on each Docker and Podman. Each is in another network, so this machine is reached through the tunnel.
import { afterAll, beforeAll, describe, expect, setDefaultTimeout, test } from "bun:test";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { BoxKind } from "../../scripts/environment/box.ts";
import { pruneEngine } from "../../scripts/environment/engine.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { installCompose } from "../../scripts/environment/services.ts";
import { addCompose } from "../helpers/compose.ts";
import { keepsTheContract } from "../helpers/contract.ts";
import {
  EngineUser,
  lacksEngine,
  type StartedEngine,
  serveOverSsh,
  startEngine,
  useClientOf,
} from "../helpers/engines.ts";
import type { RepositoryUser } from "../helpers/repository-user.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { writeFiles } from "../helpers/user.ts";

setDefaultTimeout(480_000);

const MEGABYTE = 1e6;
const SHELL = ["--tool=shell", `--image=${BASE_IMAGE}`];
const WITH_SERVICE = {
  "compose.yaml": `services: { store: { image: "${BASE_IMAGE}", command: [git, daemon], ports: [9418] } }`,
};
const BIG_SETUP = ["--setup", "head -c 30M /dev/zero >~/big"];

/** Of the group that is running. Its tests take turns, and each but the last leaves no image behind. */
let engine: StartedEngine;

function onEngine(name: string, kind: BoxKind, tests: () => void) {
  describe.skipIf(lacksEngine(`the contract on ${name}`, kind))(name, () => {
    beforeAll(async () => {
      engine = await startEngine(kind);
    });
    afterAll(() => engine?.disposeAsync());
    tests();
  });
}

async function collectsItsImages(user: RepositoryUser, kinds = ["tool", "base"]) {
  const images = JSON.parse(await user.succeed("images", "--json"));
  expect(images.map(({ name }) => name.split(":")[0])).toEqual(kinds.map((kind) => `patchlab-${kind}`));
  const { stdout, stderr } = await user.patchlab("gc", "--older-than=0", "--force");
  expect(stdout).toMatch(/Removed +image patchlab-tool.*Removed +image patchlab-base/s);
  expect(await user.succeed("images", "--json")).toBe("[]");
  return { images, stderr };
}

async function keepsAWarmCache(user: RepositoryUser) {
  await user.succeed("warm", ...SHELL, ...BIG_SETUP);
  const [entry = ""] = readdirSync(join(user.state, "cache/warm"));
  const { bytes } = JSON.parse(readFileSync(join(user.state, "cache/warm", entry, "entry.json"), "utf8"));
  expect(bytes).toBeWithin(28 * MEGABYTE, 36 * MEGABYTE);
  const created = await user.patchlab("create", ...SHELL, ...BIG_SETUP, "-p", "wc -c <~/big");
  expect(created).toMatchObject({ stdout: "31457280\n", stderr: expect.stringContaining("warm cache") });
  await collectsItsImages(user, ["warm", "tool", "base"]);
}

async function doctorSays(user: RepositoryUser) {
  // With no such base, it stops before it builds an image.
  const { stdout } = await user.patchlab("doctor", "--json", "--image=localhost/NONE");
  return JSON.parse(stdout).find(({ name }) => name === "engine").detail;
}

onEngine("the current Docker", "current", () => {
  test("runs OpenCode whichever builder is chosen, and gc frees only our build cache", async () => {
    await using user = await SandboxUser.start(1);
    useClientOf(user, engine.box);
    expect(await user.must(["docker", "info"])).toContain("io.containerd.snapshotter");
    await user.must(["docker", "build", "--tag=theirs", "-"], { input: `FROM ${BASE_IMAGE}\nRUN touch /theirs` });
    await user.must(["docker", "rmi", "theirs"]);
    const nowhere = `unix://${user.root}/none.sock`;
    await user.must(["docker", "buildx", "create", "--name=other", "--driver=remote", "--use", nowhere]);
    user.env.BUILDX_BUILDER = "other";

    expect(await user.must(user.createCommand("--network=locked", "-p", "run: echo one"))).toContain("Output: one");
    const { images, stderr } = await collectsItsImages(user);
    // OpenCode is over 200 MB, and this store has it twice, packed and unpacked. The base below it is 300 more.
    expect(images[0].bytes).toBeWithin(400 * MEGABYTE, 500 * MEGABYTE);
    expect(stderr).toMatch(/Docker keeps 2\d\d.* MiB of build cache.*docker builder prune/);
    const cache = await user.must(["docker", "buildx", "du", "--builder=default", "--verbose"]);
    expect(cache).toContain("touch /theirs");
    expect(cache).not.toMatch(/opencode|prepare-base/);
  });

  test("keeps the contract over one ssh connection, and a sandbox remembers its context", async () => {
    using user = await EngineUser.start(engine);
    const ssh = await serveOverSsh(user, engine.box);
    await user.must(["docker", "context", "create", "far", "--docker", "host=ssh://engine"]);
    const env = { DOCKER_HOST: undefined, DOCKER_CONTEXT: "far" };
    await user.must(user.createCommand("--tool=shell", "-p", "echo far >made"), { env });
    user.env.DOCKER_HOST = `unix://${user.root}/none.sock`;
    expect((await user.inspect()).engine).toEqual({ context: "far" });
    expect(await user.inside("cat made")).toBe("far");
    await user.succeed("destroy", "--force");
    // Commands that start side by side, before there is a connection to share, each log in.
    const logins = ssh.logins();
    expect(logins).toBeWithin(1, 4);

    user.env.DOCKER_HOST = "ssh://engine";
    expect((await keepsTheContract(user, engine)).engine).toEqual({ host: "ssh://engine" });
    expect(ssh.logins()).toBe(logins);

    ssh.configure(`ControlPath "${user.root}/unused"\nControlMaster no\n`);
    await user.succeed("images");
    expect(ssh.logins()).toBeGreaterThan(logins);

    // The test run's own housekeeping spares what is recent, and the bases.
    const names = () => user.must(["docker", "images", "--format={{.Repository}}"]);
    await pruneEngine(engine.box.env);
    expect(await names()).toContain("patchlab-tool");
    await pruneEngine(engine.box.env, "0s");
    expect(await names()).toBe("patchlab-test-base");
  });

  test("keeps the contract under gVisor, and refuses one that would lose the workspace", async () => {
    using user = await EngineUser.start(engine);
    user.writeHome({ ".patchlab/configuration.yaml": "runtime: runsc-default" });
    const refused = await user.create("--tool=shell", "-p", "true");
    expect(refused).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/would lose the workspace.*--overlay2=none/s),
    });
    expect([await user.must(["docker", "ps", "--all", "--quiet"]), user.archives()]).toEqual(["", []]);

    user.writeHome({ ".patchlab/configuration.yaml": "runtime: runsc" });
    expect((await keepsTheContract(user, engine)).engine).toEqual({ host: engine.box.host, runtime: "runsc" });
    expect(await user.must(user.createCommand("--tool=shell", "-p", "dmesg; ls -A ~"))).toMatch(
      /^(?!.*probe).*gVisor/s,
    );
    await keepsAWarmCache(user);
  });

  test("refuses a service under gVisor", async () => {
    using user = await EngineUser.start(engine, WITH_SERVICE);
    await addCompose(user);
    user.writeHome({ ".patchlab/configuration.yaml": "runtime: runsc" });
    const { stderr } = await user.create("--tool=shell", "--service=store", "-p", "true");
    expect(stderr).toContain("The service store cannot run under runsc");
  });
});

for (const [name, kind, sign] of [
  ["Docker 20.10", "classic", "Server Version: 20.10"],
  ["rootless Docker", "rootless", "rootless"],
] as const) {
  onEngine(name, kind, () => {
    test("keeps the contract", async () => {
      using user = await EngineUser.start(engine);
      expect(await user.must(["docker", "info"])).toContain(sign);
      await keepsTheContract(user, engine);
      await collectsItsImages(user);
    });
  });
}

onEngine("Podman", "podman", () => {
  test("keeps the contract under Docker's name, and enforces limits", async () => {
    using user = await EngineUser.start(engine);
    user.usePodman(engine, "docker");
    expect(await doctorSays(user)).toMatch(/^Podman 5\S+ on linux/);
    await keepsTheContract(user, engine);
    const limit = user.createCommand("--tool=shell", "--pids-limit=77", "-p", "cat /sys/fs/cgroup/pids/pids.max");
    expect(await user.must(limit)).toBe("77");
    await collectsItsImages(user);
  });
});

onEngine("rootless Podman", "podman-rootless", () => {
  const ignoresLimits = async (user: EngineUser) => {
    const { stderr } = await user.create("--tool=shell", "--memory=1g", "--no-interactive");
    expect(stderr).toContain("This engine cannot enforce a limit on memory");
  };

  test("is chosen where `docker` only leads to it, and keeps the contract and a warm cache", async () => {
    using user = await EngineUser.start(engine);
    symlinkSync("podman", join(user.usePodman(engine, "podman"), "docker"));
    expect((await keepsTheContract(user, engine)).engine).toEqual({ kind: "podman" });
    await ignoresLimits(user);
    await keepsAWarmCache(user);
  });

  test("locks a sandbox's services too, keeps the host's web proxy out, and refuses a lock that does not hold", async () => {
    using user = await EngineUser.start(engine, WITH_SERVICE);
    const bin = user.usePodman(engine, "podman");
    symlinkSync(join(await installCompose(), "docker-compose"), join(bin, "docker-compose"));
    await user.succeed("build-image", ...SHELL);
    const callStore = "git ls-remote git://store/none 2>&1 | grep -o 'not exported'";
    const create = user.createCommand("--tool=shell", "--service=store", "--network=locked", "--setup=true");
    const env = { ftp_proxy: "http://me:secret@127.0.0.1:9" };
    expect(await user.must([...create, "-p", callStore], { env })).toBe("not exported");

    const { container } = await user.inspect();
    expect(await user.must(["podman", "inspect", container, `${container}-store`])).not.toContain("secret@");
    const callOutside = ["podman", "exec", `${container}-store`, "curl", "-sm2", engine.outside];
    expect((await user.run(callOutside)).exitCode).toBe(7);
    await user.must(["podman", "restart", "--time=0", container]);
    expect(await user.inside(callStore)).toBe("not exported");
    expect((await user.run(callOutside)).exitCode).toBe(7);
    await user.succeed("destroy");
    expect(await user.must(["podman", "ps", "--all", "--quiet"])).toBe("");

    // As a wrapper or a later version might: the container is on pasta, which lists no network to disconnect.
    const onPasta =
      'for word; do shift; set -- "$@" "$(case $word in --network=bridge) printf %s --network=pasta ;; *) printf %s "$word" ;; esac)"; done';
    writeFiles(bin, {
      podman: user.read(join(bin, "podman")).replace("\n", () => `\n[ "$1" != run ] || ${onPasta}\n`),
    });
    const refused = await user.create("--tool=shell", "--network=locked", "-p", "echo started");
    expect(refused).toMatchObject({ exitCode: 1, stdout: "", stderr: expect.stringContaining("cannot be locked") });
    await collectsItsImages(user);
  });

  test("keeps the contract through its socket, where it cannot be given a runtime", async () => {
    using user = await EngineUser.start(engine);
    user.env.DOCKER_BUILDKIT = undefined;
    expect(await doctorSays(user)).toMatch(/^Podman 5\S+ on linux/);
    await keepsTheContract(user, engine);
    await ignoresLimits(user);
    user.writeHome({ ".patchlab/configuration.yaml": "runtime: runsc" });
    expect((await user.create("--tool=shell", "-p", "true")).stderr).toContain("would ignore the runtime runsc");
    await collectsItsImages(user);
  });
});
