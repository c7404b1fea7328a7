import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { BARE_IMAGE, BASE_IMAGE } from "../../scripts/environment/images.ts";
import { OPENCODE_RELEASES, openCodeFolder } from "../../scripts/environment/opencode.ts";
import { packageNames } from "../../src/adapters/opencode/install.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { writeFiles } from "../helpers/user.ts";

test("a first run installs what a bare base lacks, fetches OpenCode when the host has a shim, and builds once", async () => {
  await using user = await SandboxUser.start(2);
  const { version, package: name } = OPENCODE_RELEASES[2];
  writeFiles(user.root, {
    "shims/opencode": `#!/bin/sh\necho opencode v${version}\n`,
    "package/package.json": { name, version },
  });
  chmodSync(join(user.root, "shims/opencode"), 0o755);
  await user.must(
    ["sh", "-ec", 'ln -s "$1" package/bin; tar -chf - package | gzip -1 >package.tgz', "sh", openCodeFolder(2)],
    { cwd: user.root },
  );
  using registry = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      if (url.endsWith(".tgz")) return new Response(Bun.file(join(user.root, "package.tgz")));
      return Response.json({
        name,
        versions: { [version]: { name, version, dist: { tarball: new URL("/package.tgz", url) } } },
      });
    },
  });
  user.writeHome({ ".npmrc": `registry=${registry.url}\n` });
  user.env.PATH = `${user.root}/shims:${user.env.PATH}`;
  const base = await user.freshBase(BARE_IMAGE);

  const withStrictUmask = ["sh", "-c", 'umask 077 && exec "$@"', "sh"];
  expect(
    await user.run([...withStrictUmask, ...user.createCommand("--no-interactive", "--image", base)]),
  ).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining(`Building the image for OpenCode ${version}`),
  });
  const inventory =
    "opencode --version; id -u; rg --version >/dev/null; test -s /etc/ssl/certs/ca-certificates.crt; git status -s";
  expect(await user.inside(inventory)).toBe(`opencode v${version}\n1001`);
  expect((await user.create("--no-interactive", "--image", base)).stderr).not.toContain("Building");
});

test("a failed build shows its last lines, and leaves no sandbox", async () => {
  await using user = await SandboxUser.start(1);
  const base = await user.freshBase(BASE_IMAGE, "RUN rm /usr/bin/rg /usr/bin/apt-get");
  expect(await user.create("--no-interactive", "--image", base)).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("The base image lacks ripgrep"),
  });
  expect(user.archives()).toEqual([]);
});

test("the package matches the version, the engine's architecture and the image's libc", () => {
  expect(packageNames("1.19.5", { architecture: "arm64", libc: "musl" })).toEqual(["opencode-linux-arm64-musl"]);
  expect(packageNames("2.2.5", { architecture: "amd64", libc: "glibc" })).toEqual([
    "@opencode/cli-linux-x64",
    "@opencode/cli-linux-x64-baseline",
  ]);
});

test("a dead package source stops nothing, and the host's zone and the image's PATH hold inside", async () => {
  await using user = await SandboxUser.start(1);
  const dead = "RUN echo 'deb [trusted=yes] file:/gone stable main' >/etc/apt/sources.list.d/dead.list";
  const base = await user.freshBase(BARE_IMAGE, `${dead}\nENV PATH=/opt/toolchain/bin:$PATH`);
  user.env.TZ = "Asia/Tokyo";
  const task = "date +%z; bash -lc 'echo $PATH'; git commit -q --allow-empty -m Own; touch leftover";
  const output = await user.must(user.createCommand("--tool=shell", "--image", base, "-p", task));
  expect(output).toMatch(/^\+0900\n.*:\/opt\/toolchain\/bin:/);
  const dates = await user.git("log", "--branches", "--not", "main", "--format=%ad %cd", "--date=format:%z");
  expect(dates).toBe("+0900 +0900\n+0900 +0900");
});

test("a base whose release gets no more packages is called that", async () => {
  await using user = await SandboxUser.start(1);
  const base = await user.freshBase(BARE_IMAGE, "RUN echo 'deb file:/gone bookworm main' >/etc/apt/sources.list");
  expect(await user.create("--tool=shell", "--no-interactive", "--image", base)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/Debian .* end of life. Choose a newer base/),
  });
});
