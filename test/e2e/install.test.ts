import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import manifest, { version } from "../../package.json";
import { PROJECT } from "../../scripts/build.ts";
import { lacksNpm, offlineNpm } from "../../scripts/environment/npm-cache.ts";
import { hostPlatform, release } from "../../scripts/release.ts";
import { copyOfProject, expectMainJob, serveFolder } from "../helpers/install.ts";
import { isAlive, SandboxUser } from "../helpers/sandbox.ts";

test("curl | sh installs a binary that runs the main job, and replaces it while its proxy runs", async () => {
  await using user = await SandboxUser.start(2);
  const folder = join(user.root, "release");
  using server = serveFolder(folder);
  await release({ folder, platforms: [hostPlatform()], url: server.url });
  expect(readdirSync(folder).sort()).toEqual(["SHA256SUMS", "install.sh", `patchlab-${hostPlatform()}.gz`]);

  const install = () => user.must(["sh", "-c", 'curl -fsSL "$1/install.sh" | sh', "sh", server.url]);
  const patchlab = join(user.home, ".local/bin/patchlab");
  await install();
  await expectMainJob(user, patchlab);
  const handoff = await user.must([join(user.home, ".local/bin/lc-opencode-context")]);
  expect(handoff).toContain("[Local-code model handoff]");

  const { pid } = JSON.parse(user.read(join((await user.inspect()).archive, "host-proxy.json")));
  const before = statSync(patchlab).ino;
  await install();
  expect(statSync(patchlab).ino).not.toBe(before);
  expect(isAlive(pid)).toBe(true);
  await user.must([patchlab, "destroy"]);
  expect(user.archives()).toEqual([]);
});

describe.skipIf(lacksNpm("npm install -g"))("npm install -g", () => {
  async function npm(user: SandboxUser, args: string[], cwd = user.root) {
    return user.must(["npm", ...args], { cwd, env: { ...(await offlineNpm()), npm_config_prefix: user.home } });
  }

  test("from the tarball, with no install scripts; that copy ignores the folder's .env and bunfig.toml", async () => {
    await using user = await SandboxUser.start(1);
    const patchlab = join(user.home, "bin/patchlab");
    await npm(user, ["pack", `--pack-destination=${user.root}`], PROJECT);
    await npm(user, ["install", "-g", "--ignore-scripts", `./patchlab-${version}.tgz`]);
    user.write({
      ".env": "PATCHLAB_VERBOSE=1\n",
      "bunfig.toml": 'preload = ["./preload.ts"]\n',
      "preload.ts": 'await Bun.write("preloaded", "");',
    });
    expect(await user.must([patchlab, "--version"], { env: await offlineNpm() })).toBe(version);
    await expectMainJob(user, patchlab);
    expect(await user.run([patchlab, "nonsense"])).toMatchObject({
      exitCode: 2,
      stderr: expect.not.stringContaining("debug:"),
    });
    expect(existsSync(join(user.project, "preloaded"))).toBe(false);
  });

  test("the package has no dependencies, which npm would lose now and then when installing from git", () => {
    expect(Object.keys(manifest).filter((key) => /dependencies$/i.test(key))).toEqual(["devDependencies"]);
  });

  test("from a git URL", async () => {
    await using user = await SandboxUser.start(2);
    const source = await copyOfProject(user);
    await npm(user, ["install", "-g", `git+file://${source}`]);
    rmSync(source, { recursive: true });
    expect(existsSync(join(user.home, "lib/node_modules/patchlab/dist/bun"))).toBe(true);
    await expectMainJob(user, join(user.home, "bin/patchlab"));
  });
});
