// Local models where the container has no route to the host. These need Linux, and root or sudo.
import { expect, test } from "bun:test";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { CACHE } from "../../scripts/environment/cache.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { tryRun } from "../../src/support/process.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { eventually } from "../helpers/terminal.ts";

const AS_ROOT = process.getuid?.() === 0 ? [] : ["sudo", "--non-interactive"];

function startSecondEngine() {
  const folder = mkdtempSync(join(CACHE, "patchlab-second-"));
  const host = `unix://${folder}/docker.sock`;
  const script = join(import.meta.dir, "../helpers/second-engine.sh");
  const daemon = Bun.spawn([...AS_ROOT, "sh", script, folder], { stdio: ["pipe", "ignore", "pipe"] });
  const messages = daemon.stderr.text();
  return {
    host,
    async answers() {
      if (daemon.exitCode !== null) throw new Error(`The second engine has ended\n${await messages}`);
      return (await tryRun(["docker", "--host", host, "version"])).exitCode === 0;
    },
    async [Symbol.asyncDispose]() {
      await daemon.stdin.end();
      await daemon.exited;
    },
  };
}

test("a local model works with the bridge firewalled", async () => {
  await using user = await SandboxUser.start(1);
  await user.idle();
  const { container, proxy } = await user.inspect();
  expect(proxy).toBe("bridge");
  // In the container's own namespace, so that the rule touches nothing else and goes with it.
  const pid = await user.must(["docker", "inspect", "--format={{.State.Pid}}", container]);
  const dropAll = "iptables --wait -A OUTPUT -o eth0 -j DROP".split(" ");
  await user.must([...AS_ROOT, "nsenter", `--target=${pid}`, "--net", ...dropAll]);
  expect(await user.must([BINARY, "resume", "-p", "Hello"])).toContain("Answer from main");
  expect((await user.inspect()).proxy).toBe("tunnel");
});

test("a local model works from an engine in another namespace, which the sandbox remembers", async () => {
  await using engine = startSecondEngine();
  await eventually(engine.answers);
  await using user = await SandboxUser.start(2);
  await user.must(["sh", "-c", 'docker save "$1" | docker --host "$2" load', "sh", BASE_IMAGE, engine.host]);
  await user.must(["docker", "context", "create", "far", "--docker", `host=${engine.host}`]);
  const env = { DOCKER_HOST: undefined, DOCKER_CONTEXT: "far" };
  expect(await user.must(user.createCommand("-p", "run: echo far >made"), { env })).toContain("Output:");

  expect(await user.containers()).toEqual([]);
  expect(await user.inspect()).toMatchObject({ engine: { context: "far" }, proxy: "tunnel", status: "idle" });
  expect(await user.inside("cat made")).toBe("far");
  await user.must([BINARY, "destroy", "--force"]);
});
