import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { scriptedConfig, startScriptedModel } from "../../scripts/scripted-model.ts";
import { obey, SandboxUser } from "../helpers/sandbox.ts";
import { User } from "../helpers/user.ts";

async function doctor(user, env = {}, prefix = []) {
  const { stdout, exitCode } = await user.run([...prefix, BINARY, "doctor", "--json", "--image", BASE_IMAGE], { env });
  const checks = JSON.parse(stdout);
  return { checks, exitCode, of: (name) => checks.find((check) => check.name === name) };
}

test("doctor tries each loopback model from a container, and leaves nothing behind", async () => {
  await using user = await SandboxUser.start(1);
  const stopped = startScriptedModel(obey);
  stopped[Symbol.dispose]();
  const providerAt = (url) => scriptedConfig(url).provider.scripted;
  user.configure({ provider: { scripted: providerAt(user.model.url), down: providerAt(stopped.url) } });

  const { checks, exitCode } = await doctor(user);
  expect(checks.map(({ name, status }) => `${name} ${status}`).join(", ")).toBe(
    "git ok, engine ok, settings ok, opencode ok, config ok, plugins ok, sandbox ok, model ok, model failed",
  );
  expect(checks.at(-2).detail).toContain(`127.0.0.1:${user.model.port}`);
  expect(checks.at(-1).detail).toContain(`Nothing listens on 127.0.0.1:${stopped.port}, where down/main is served`);
  expect(checks.at(-1).fixes[0]).toContain("Start the model's server");
  expect(exitCode).toBe(1);
  expect([await user.containers(), user.archives()]).toEqual([[], []]);
});

test("a missing, a stopped and a forbidden engine each get their own fix", async () => {
  using user = new User();
  const bin = join(user.root, "bin");
  mkdirSync(bin);
  symlinkSync(Bun.which("git"), join(bin, "git"));
  const missing = await doctor(user, { PATH: bin });
  expect(missing.of("engine")).toMatchObject({ status: "failed", detail: "docker was not found" });
  expect(missing.of("sandbox").status).toBe("skipped");

  const socket = join(user.root, "engine.sock");
  const env = { DOCKER_HOST: `unix://${socket}` };
  expect((await doctor(user, env)).of("engine").fixes[0]).toContain("Start Docker");

  using _server = Bun.listen({ unix: socket, socket: { data() {} } });
  chmodSync(socket, 0);
  // Root passes every file mode until it gives up that capability.
  const prefix = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
  expect((await doctor(user, env, prefix)).of("engine").fixes[0]).toContain("docker group");
});

test("doctor names the line of a broken config, and an edited plugin", async () => {
  using user = new User();
  await user.must([BINARY, "plugin", "install", "handoff"]);
  user.write({
    [join(user.openCodeConfig, "plugins/patchlab-handoff.js")]: "// mine",
    [join(user.home, ".patchlab/configuration.yaml")]: "default_tol: shell\n",
    "opencode.json": '{\n  "model" "x"\n}',
  });
  const { of } = await doctor(user);
  expect(of("config").detail).toContain("opencode.json:2:");
  expect(of("settings").detail).toContain("configuration.yaml:1");
  expect(of("plugins")).toMatchObject({ status: "warning", detail: expect.stringContaining("handoff edited") });
  expect(of("plugins").fixes[0]).toContain("--force");
});

test("doctor warns when there is no provider at all", async () => {
  await using user = await SandboxUser.start(2);
  rmSync(user.openCodeConfig, { recursive: true });
  const { of, exitCode } = await doctor(user);
  expect([exitCode, of("model")]).toMatchObject([
    0,
    { status: "warning", fixes: expect.arrayContaining([expect.stringContaining("ollama/qwen3")]) },
  ]);
});
