import { expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { BARE_IMAGE, BASE_IMAGE } from "../../scripts/environment/images.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

test("dependencies are installed by lockfile, in the devcontainer's image, and are not the agent's work", async () => {
  await using user = await SandboxUser.start(1);
  const bun = realpathSync(process.execPath);
  const image = await user.freshBase(BASE_IMAGE, `COPY ${basename(bun)} /usr/local/bin/bun`, dirname(bun));
  user.write({
    "vendor/answer/package.json": { name: "answer", version: "1.0.0" },
    "vendor/answer/index.js": "module.exports = 42;",
    "package.json": { name: "app", dependencies: { answer: "file:vendor/answer" } },
    ".devcontainer/devcontainer.json": `// Ours\n{ "image": "${image}", }`,
  });
  await user.must([bun, "install", "--lockfile-only"]);

  const { stdout, stderr } = await user.patchlab("create", "--tool=shell", "-p", `bun -p 'require("answer")'`);
  expect(stdout).toBe("42\n");
  expect(stderr).toMatch(
    /because .devcontainer\/devcontainer.json names it.*Setting up: bun install --frozen-lockfile.*No changes/s,
  );
});

test("set-up sees only the baseline, ends before keys and copies enter, and may fail", async () => {
  await using user = await SandboxUser.start(1);
  user.env.OPENAI_API_KEY = "sk-not-for-setup-1";
  const setup =
    "{ cat README.md; ls -A . ~; env; } >/tmp/seen; echo 1 >made; echo 1 >>README.md; setsid sleep 999 & echo Broken; exit 3";
  await user.commit({ ".gitignore": ".env\n", ".patchlab/configuration.yaml": `setup: ${JSON.stringify(setup)}` });
  user.write({ ".env": "COPIED=1\n" });
  const created = await user.create("--no-interactive", "--copy", ".env");
  expect(created).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/Set-up exited with 3.*\nBroken\n.*put back: README.md/s),
  });
  expect(await user.inside("pgrep -fx 'sleep 999' || cat .env made; git status --short")).toBe("COPIED=1\n1");

  await user.inside("echo AGENT >README.md; git add --force .env");
  const { stdout, stderr } = await user.patchlab("diff", "--stat");
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^ README.md .*\n 1 file/),
    expect.stringContaining(": .env"),
  ]);
  await user.must(["docker", "rm", "--force", ...(await user.containers())]);
  expect(await user.inside("cat README.md .env made")).toBe("AGENT\nCOPIED=1\n1");
  const seen = await user.inside("cat /tmp/seen");
  expect(seen).toContain("# Sample");
  expect(seen).not.toMatch(/AGENT|sk-not-for-setup|^\.env$|^\.config$/m);

  expect((await user.create("--no-interactive", "--no-install")).stderr).not.toContain("Setting up");
});

test(".patchlab.json adds packages and variables; images lists what was built, and gc removes it", async () => {
  await using user = await SandboxUser.start(1);
  const base = await user.freshBase(BARE_IMAGE);
  user.write({ ".patchlab.json": { system_packages: ["procps"], environment_variables: { MODE: "a b" } } });
  const image = await user.must([BINARY, "build-image", "--tool=shell", "--image", base]);
  await user.plain("--image", base);
  expect(await user.inside("command -v pgrep; echo $MODE")).toBe("/usr/bin/pgrep\na b");
  const listed = async () =>
    JSON.parse(await user.must([BINARY, "images", "--json"])).filter(({ title }) => title.includes(base));
  expect(await listed()).toMatchObject([{ name: image, kind: "tool" }, { kind: "base" }]);

  expect(await user.must([BINARY, "gc", "--older-than", "0"])).toMatch(
    /Removed +sandbox.*image patchlab-tool.*image patchlab-base.*Freed .* MiB/s,
  );
  expect(await listed()).toEqual([]);
});

test("two repositories each get a branch, and are applied separately", async () => {
  await using user = await SandboxUser.start(1);
  await user.git("clone", "-q", ".", "../lib");
  await user.commit({ "web/page": "1\n", "private/notes": "1\n" });
  const edit = "ls; echo 2 >site/page; echo 2 >lib/README.md; ls project";
  const { stdout } = await user.create("--tool=shell", "web", "--mount", "site", "--source", "../lib", "-p", edit);
  expect(stdout).toBe("lib\nproject\nsite\nweb\n");

  expect(await user.patchlab("apply")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--repository") });
  expect(await user.must([BINARY, "patch", "--repository", "lib"])).toStartWith("diff --git a/README.md");
  await user.must([BINARY, "apply", "--repository", "."]);
  expect([user.read("web/page"), user.read("../lib/README.md")]).toEqual(["2\n", "# Sample\n"]);
  expect((await user.patchlab("destroy")).exitCode).toBe(1);
  await user.must([BINARY, "apply", "--repository", "../lib"]);
  await user.must([BINARY, "destroy"]);
  expect([user.read("../lib/README.md"), await user.git("-C", "../lib", "branch")]).toEqual(["2\n", "* main"]);
});

test("a memory limit bites and is reported, a repository can only tighten limits, and a rebuilt container keeps them", async () => {
  await using user = await SandboxUser.start(1);
  user.write({ ".patchlab/configuration.yaml": "resource_limits:\n  memory: 8g\n  pids: 64\n" });
  const { exitCode, stderr } = await user.create(
    "--tool=shell",
    "--memory",
    "32m",
    "-p",
    "head -c 200m /dev/zero | tail >/dev/null",
  );
  expect([exitCode, stderr]).toEqual([
    137,
    expect.stringContaining("ran out of memory, and a process was killed: its limit is 32 MiB"),
  ]);
  expect((await user.patchlab("exec", "--", "false")).stderr).toBe("");

  await user.must(["docker", "rm", "--force", ...(await user.containers())]);
  await user.patchlab("resume", "--no-interactive");
  const limits = await user.must([
    "docker",
    "inspect",
    "-f",
    "{{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}",
    ...(await user.containers()),
  ]);
  expect(limits).toBe(`${32 * 1024 ** 2} 64`);
});

test("gc keeps recent sandboxes, uncollected work and other people's containers", async () => {
  await using user = await SandboxUser.start(1);
  await using stranger = await SandboxUser.start(1);
  const [empty, working, orphan] = await Promise.all([user.plain(), user.plain(), user.plain(), stranger.plain()]);
  await user.patchlab("exec", working, "--", "touch", "uncollected");
  await user.must(["rm", "-r", join(user.state, orphan)]);
  const gc = async (...flags: string[]) => {
    const findings = JSON.parse(await user.must([BINARY, "gc", "--json", ...flags])).filter(
      ({ kind }) => kind !== "image",
    );
    return Object.fromEntries(findings.map(({ name, keptBecause }) => [name, keptBecause]));
  };

  expect(await gc("--dry-run")).toEqual({ [`patchlab-${orphan}`]: null });
  expect(await user.containers()).toHaveLength(3);
  expect(await gc("--older-than=0")).toEqual({
    [empty]: null,
    [working]: expect.stringContaining("not applied"),
    [`patchlab-${orphan}`]: null,
  });
  expect([user.archives(), (await user.containers()).length, (await stranger.containers()).length]).toEqual([
    [working],
    1,
    1,
  ]);
});
