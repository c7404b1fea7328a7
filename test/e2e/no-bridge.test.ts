// Local models where the container has no route to the host. This needs Linux, and root or sudo.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { BINARY } from "../../scripts/build.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

const AS_ROOT = process.getuid?.() === 0 ? [] : ["sudo", "--non-interactive"];

/** The pid that Docker reports is another process's here, when the engine has a pid namespace of its own. */
function firstProcessOf(containerId: string) {
  const read = (path: string) => {
    try {
      return readFileSync(path, "utf8");
    } catch {
      return "";
    }
  };
  const pid = readdirSync("/proc").find(
    (name) => read(`/proc/${name}/cgroup`).includes(containerId) && /^NSpid:.*\t1$/m.test(read(`/proc/${name}/status`)),
  );
  if (!pid) throw new Error("The container does not run on this machine");
  return pid;
}

test("a local model works with the bridge firewalled", async () => {
  await using user = await SandboxUser.start(1);
  await user.idle();
  const { container, proxy } = await user.inspect();
  expect(proxy).toBe("bridge");
  // In the container's own namespace, so that the rule touches nothing else and goes with it.
  const pid = firstProcessOf(await user.must(["docker", "inspect", "--format={{.Id}}", container]));
  const dropAll = "iptables --wait -A OUTPUT -o eth0 -j DROP".split(" ");
  await user.must([...AS_ROOT, "nsenter", `--target=${pid}`, "--net", ...dropAll]);
  expect(await user.must([BINARY, "resume", "-p", "Hello"])).toContain("Answer from main");
  expect((await user.inspect()).proxy).toBe("tunnel");
});
