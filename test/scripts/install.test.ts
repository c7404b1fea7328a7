// The installer's edge cases, with a two-line program in place of each binary.
import { expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { PLATFORMS, renderInstaller } from "../../scripts/release.ts";
import { serveFolder } from "../helpers/install.ts";
import { User, writeFiles } from "../helpers/user.ts";

class Customer extends User {
  readonly site = join(this.root, "site");
  readonly server = serveFolder(this.site);
  readonly bin = join(this.home, ".local/bin");
  readonly tools = join(this.root, "tools");

  constructor() {
    super();
    this.env.PATH = `${this.tools}:/usr/bin:/bin`;
    this.machine("Linux", "x86_64");
    this.publish(version);
  }

  tool(name: string, script: string) {
    writeFiles(this.tools, { [name]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(this.tools, name), 0o755);
  }

  machine(system: string, cpu: string, detail = "") {
    this.tool("uname", `case $1 in -s) echo ${system} ;; -m) echo ${cpu} ;; esac`);
    for (const name of ["ldd", "sysctl"]) this.tool(name, `echo ${detail}`);
  }

  publish(release: string, script = `echo ${release}`) {
    const archives = PLATFORMS.map((name) => [`patchlab-${name}.gz`, Bun.gzipSync(`#!/bin/sh\n${script} # ${name}\n`)]);
    const sums = archives.map(([name, bytes]) => `${Bun.CryptoHasher.hash("sha256", bytes, "hex")}  ${name}\n`);
    writeFiles(join(this.site, `v${release}`), { ...Object.fromEntries(archives), SHA256SUMS: sums.join("") });
  }

  async install(env = {}) {
    return this.run(["/bin/sh"], { env, input: await renderInstaller(`${this.server.url}/v{version}`) });
  }

  installedVersion() {
    return this.must([join(this.bin, "patchlab")]);
  }

  [Symbol.dispose]() {
    this.server[Symbol.dispose]();
    super[Symbol.dispose]();
  }
}

test.each([
  ["Linux", "x86_64", "GNU libc", "linux-x64"],
  ["Linux", "aarch64", "GNU libc", "linux-arm64"],
  ["Linux", "x86_64", "musl libc", "linux-x64-musl"],
  ["Linux", "aarch64", "musl libc", "linux-arm64-musl"],
  ["Darwin", "x86_64", "0", "darwin-x64"],
  ["Darwin", "x86_64", "1", "darwin-arm64"],
  ["Darwin", "arm64", "1", "darwin-arm64"],
])("%s on %s (%s) gets %s", async (system, cpu, detail, platform) => {
  using user = new Customer();
  user.machine(system, cpu, detail);
  await user.install();
  expect(user.read(join(user.bin, "patchlab"))).toEndWith(`# ${platform}\n`);
});

const NEXT = { PATCHLAB_VERSION: "v9.0.0" };
const ARCHIVE = "v9.0.0/patchlab-linux-x64.gz";

test.each([
  ["checksum of patchlab-linux-x64.gz is wrong", (user) => writeFiles(user.site, { [ARCHIVE]: Bun.gzipSync("other") })],
  ["Cannot download", (user) => rmSync(join(user.site, ARCHIVE))],
  ["v9.0.0/SHA256SUMS", (user) => rmSync(join(user.site, "v9.0.0/SHA256SUMS"))],
  ["does not list", (user) => writeFiles(user.site, { "v9.0.0/SHA256SUMS": "<html>" })],
  ["does not run here", (user) => user.publish("9.0.0", "exit 1")],
  ["holds patchlab 8.0.0, not 9.0.0", (user) => user.publish("9.0.0", "echo 8.0.0")],
  ["inside WSL", (user) => user.machine("MINGW64_NT-10.0", "x86_64")],
  ["no build for riscv64", (user) => user.machine("Linux", "riscv64")],
])("an upgrade that fails with %p leaves the old binary and no litter", async (message, spoil) => {
  using user = new Customer();
  await user.install();
  user.publish("9.0.0");
  spoil(user);
  expect(await user.install(NEXT)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(message) });
  expect(await user.installedVersion()).toBe(version);
  expect(readdirSync(user.bin).sort()).toEqual(["lc-opencode-context", "patchlab"]);
});

test("running it again upgrades, and it speaks of PATH only when something is amiss", async () => {
  using user = new Customer();
  expect((await user.install()).stderr).toContain(`${user.bin} is not on your PATH`);
  user.publish("9.0.0");
  const env = { ...NEXT, PATH: `${user.env.PATH}:${user.bin}` };
  expect(await user.install(env)).toEqual({
    exitCode: 0,
    stdout: "",
    stderr: `Downloading patchlab-linux-x64.gz\nInstalled patchlab 9.0.0 as ${user.bin}/patchlab\n`,
  });
  expect(await user.installedVersion()).toBe("9.0.0");
  user.tool("patchlab", "echo older");
  expect((await user.install(env)).stderr).toContain(`${user.tools}/patchlab comes first`);
});

test("the variables choose the address and the folder", async () => {
  using user = new Customer();
  user.publish("9.0.0");
  await user.install({ PATCHLAB_RELEASE_URL: `${user.server.url}/v9.0.0/`, PATCHLAB_INSTALL_DIR: "-my $bin/" });
  expect(await user.must([join(user.project, "-my $bin/patchlab")])).toBe("9.0.0");
  expect(readlinkSync(join(user.project, "-my $bin/lc-opencode-context"))).toBe("patchlab");
});

test("somebody else's lc-opencode-context stays, in the folder or elsewhere on PATH", async () => {
  using user = new Customer();
  const link = join(user.bin, "lc-opencode-context");
  user.tool("lc-opencode-context", "echo theirs");
  expect([(await user.install()).exitCode, existsSync(link)]).toEqual([0, false]);
  rmSync(join(user.tools, "lc-opencode-context"));
  symlinkSync("dangling", link);
  expect([(await user.install()).exitCode, readlinkSync(link)]).toEqual([0, "dangling"]);
});

test("a script that is cut off after any line does nothing", async () => {
  using user = new Customer();
  const script = (await renderInstaller(`${user.server.url}/v{version}`)).trimEnd();
  for (const { index } of script.matchAll(/\n/g)) await user.run(["/bin/sh"], { input: script.slice(0, index) });
  expect(readdirSync(user.home)).toEqual([]);
});

test("a release with no address asks for one, and an address that would break the script is refused", async () => {
  using user = new Customer();
  expect(await user.run(["/bin/sh"], { input: await renderInstaller("") })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Set PATCHLAB_RELEASE_URL"),
  });
  await expect(renderInstaller("https://example.com/it's")).rejects.toThrow("--url takes");
});
