// Local models where the container has no route to the host. This needs root on Linux.
import { expect, test } from "bun:test";
import { BINARY } from "../../scripts/build.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

test("a local model works with the bridge firewalled", async () => {
  await using user = await SandboxUser.start(2);
  await user.idle();
  const { container, proxy } = await user.inspect();
  expect(proxy).toBe("bridge");
  // In the container's own namespace, so that the rule touches nothing else and goes with it.
  const pid = await user.must(["docker", "inspect", "--format={{.State.Pid}}", container]);
  await user.must(["nsenter", `--target=${pid}`, "--net", ..."iptables --wait -A OUTPUT -o eth0 -j DROP".split(" ")]);
  expect(await user.must([BINARY, "resume", "-p", "Hello"])).toContain("Answer from main");
  expect((await user.inspect()).proxy).toBe("tunnel");
});
