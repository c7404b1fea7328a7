import { expect, test } from "bun:test";
import { obey } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { webServer } from "../proxy/fixture.ts";

test("a repository can lock the network, but neither allow a host nor bring a variable into it", async () => {
  await using user = await LocalUser.start(undefined, {
    ".patchlab.json": JSON.stringify({ environment_variables: ["DEPLOY_TARGET"] }),
    ".patchlab/configuration.yaml": "network: locked\nallow_hosts: [wanted.test]\n",
  });
  user.env.DEPLOY_TARGET = "production";
  const { stderr } = await user.create("--no-interactive", "--allow-untrusted-manifests");
  expect(stderr).toMatch(/Only the repository asks for wanted.test.*Left out.*DEPLOY_TARGET/s);
  expect([user.containers()[0]?.record?.isIsolated, await user.inside('echo "$DEPLOY_TARGET"')]).toEqual([true, ""]);
});

test("a locked sandbox stays locked", async () => {
  await using user = await LocalUser.start();
  await user.idle("--network=locked");
  expect(await user.patchlab("resume", "--network=open", "-p", "Hello")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("stays locked"),
  });
  expect(user.model.requests).toEqual([]);
  expect((await user.patchlab("resume", "-p", "Hello")).stderr).toContain("The network is locked");
});

test("an open sandbox can be locked on resume, and then loses its keys before the agent starts", async () => {
  const isIsolated: unknown[] = [];
  await using user = await LocalUser.start((request) => {
    isIsolated.push(user.containers()[0]?.record?.isIsolated);
    return obey(request);
  });
  user.env.SCRIPTED_API_KEY = "sk-made-up-for-locking";
  const task = ["-p", 'run: echo "key=$SCRIPTED_API_KEY"'];
  expect(await user.succeed("create", ...task)).toBe("Output: key=[credential]");
  const locked = await user.patchlab("resume", "--network=locked", ...task);
  expect(locked).toMatchObject({
    exitCode: 0,
    stdout: "Output: key=\n",
    stderr: expect.stringContaining("has held your keys"),
  });
  expect(isIsolated).toEqual([false, false, true, true]);
  expect((await user.patchlab("resume", "--network=open", ...task)).stderr).toContain("stays locked");
});

test("refusals are counted across a rebuild, until the host is allowed", async () => {
  await using user = await LocalUser.start();
  using server = webServer();
  const host = `127.0.0.1:${server.port}`;
  // The sandbox's own loopback is exempt from its proxy.
  const get = `curl -s --noproxy '' ${host}`;
  const id = await user.idle("--network=locked");
  expect(await user.inside(get)).toContain("may not reach");
  await user.removeContainers();
  expect(await user.inside(get)).toContain("may not reach");
  expect(await user.succeed("inspect")).toMatch(new RegExp(`Refused +${host} \\(2 times\\)`));
  await user.succeed("allow", id, host);
  expect(await user.inside(get)).toBe("hello");
  expect((await user.inspect()).refusedHosts).toEqual([]);
});
