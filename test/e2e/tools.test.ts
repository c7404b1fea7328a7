import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { Terminal } from "../helpers/terminal.ts";

function manifest(fields: object) {
  const required = { name: "echo", display_name: "Echo", base_image: BASE_IMAGE, image_user: "node" };
  return stringify({ ...required, authentication: { method: "none" }, launch_command: ["sh"], ...fields });
}

test("a manifest's tool is checked and retried, and its stderr counts as a sign of life", async () => {
  await using user = await SandboxUser.start(1);
  const script =
    "for i in 1 2 3 4; do echo busy >&2; sleep 1; done; case $1 in *fails*) touch done; esac; echo Finished";
  user.writeHome({
    ".config/patchlab/tools/echo.yaml": manifest({ prompt_launch_command: ["sh", "-c", script, "sh", "{{prompt}}"] }),
  });
  const flags = ["--verify", "test -e done", "--idle-timeout", "3s", "--report", "../report.json"];
  expect((await user.create("--tool", "echo", "-p", "Work", ...flags)).exitCode).toBe(0);
  expect(JSON.parse(user.read("../report.json"))).toMatchObject({
    answer: "Finished\n",
    cost: null,
    attempts: [{ check: { passed: false } }, { check: { passed: true } }],
  });
});

test("a manifest's tool takes a prompt as text, and gets its artifacts but not its login back in a new container", async () => {
  await using user = await SandboxUser.start(1);
  const say = (script: string) => [
    "sh",
    "-c",
    `printf '%s\\n' "$1" >>~/.echo/history; ${script}`,
    "sh",
    "<{{prompt}}>",
  ];
  user.writeHome({
    "login.json": { token: "echo-token-12345" },
    ".config/patchlab/tools/broken.yml": "name: broken\ncolour: blue\n",
    ".config/patchlab/tools/echo.yaml": manifest({
      dockerfile: { install: ["echo installed >/etc/mark"], environment: { GREETING: 'a "$b"' } },
      authentication: { method: "file_copy", copies: [{ host: "~/login.json", container: "$HOME/.echo/login.json" }] },
      validation: { command: ["test", "-f", "/etc/mark"] },
      prompt_launch_command: say('echo "$GREETING" "$2" >made; grep -c token ~/.echo/login.json; exit 5'),
      prompt_resume_launch_command: say("cat ~/.echo/history made"),
      extractable_artifacts: [
        {
          name: "state",
          container_path: "~/.echo",
          type: "directory",
          archive_subpath: "echo",
          required_for_resume: true,
        },
      ],
    }),
  });
  const tools = await user.patchlab("list-tools");
  expect(tools.stdout).toMatch(/^opencode .*\nshell .*\necho +Echo +yes +user/m);
  expect(tools.stderr).toContain("broken.yml:");

  const first = await user.patchlab("create", "--tool", "echo", "-p", "$(touch x) $& 'a'", "--passthrough=--flag");
  expect(first).toMatchObject({ exitCode: 5, stdout: "1\n" });
  const { archive, container } = await user.inspect();
  expect(await user.must(["find", join(archive, "artifacts"), "-type", "f"])).toBe(
    join(archive, "artifacts/echo/history"),
  );

  await user.must(["docker", "rm", "--force", container]);
  expect((await user.patchlab("resume", "-p", "again")).stdout).toBe(`<$(touch x) $& 'a'>\n<again>\na "$b" --flag\n`);
  await user.inside("cp ~/.echo/login.json .");
  expect((await user.patchlab("diff")).stderr).toContain("One of your credentials");
});

test("a manifest replaces the built-in only when it says so, and then inherits neither -p nor --passthrough", async () => {
  await using user = await SandboxUser.start(1);
  const fields = {
    name: "opencode",
    authentication: { method: "environment_variables", variable_names: ["SET", "EMPTY", "UNSET"] },
  };
  user.writeHome({ ".patchlab/tools/mine.yaml": manifest(fields) });
  expect((await user.patchlab("list-tools")).stderr).toContain("mine.yaml:1: opencode is built in");

  user.writeHome({ ".patchlab/tools/mine.yaml": manifest({ ...fields, overrides_builtin: true }) });
  expect(await user.create("-p", "Hello")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("prompt_launch_command"),
  });
  Object.assign(user.env, { SET: "1", EMPTY: "" });
  expect((await user.create("--no-interactive")).stderr).toContain("UNSET is not set");
  expect(await user.inside("command -v opencode || env | grep -E '^(SET|EMPTY|UNSET)=' | sort")).toBe("EMPTY=\nSET=1");
});

test("a repository that widens access is refused without a terminal, asked about once, and again when it changes", async () => {
  await using user = await SandboxUser.start(1);
  user.env.DATABASE_URL = "from-the-host";
  user.write({
    ".patchlab/tools/echo.yaml": manifest({}),
    ".patchlab/configuration.yaml": `default_tool: echo\nhost_ports: [${user.model.port}]\n`,
    ".patchlab.json": { environment_variables: ["DATABASE_URL"] },
  });
  const refused = await user.create("--no-interactive");
  expect(refused.exitCode).toBe(1);
  for (const text of [
    "start the tool echo",
    `reach port ${user.model.port}`,
    "read your variable DATABASE_URL",
    "--allow-untrusted-default-tool --allow-untrusted-manifests",
  ]) {
    expect(refused.stderr).toContain(text);
  }
  expect((await user.create("--no-interactive", "--allow-untrusted-manifests")).exitCode).toBe(1);
  await user.idle("--allow-untrusted-manifests", "--allow-untrusted-default-tool");
  expect(await user.inside("echo $USER $DATABASE_URL")).toBe("node from-the-host");

  await using terminal = await Terminal.open(user);
  await terminal.enter('patchlab create --no-interactive; echo "exit=$?"');
  await terminal.waitFor("Allow that");
  await terminal.press("y");
  await terminal.waitFor("exit=0");
  await user.idle();
  user.write({ ".patchlab/tools/echo.yaml": manifest({ launch_command: ["other"] }) });
  expect(await user.create("--no-interactive")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("echo.yaml has changed"),
  });
});

test.each(["~/private", "../../link", "../../folder"])(
  "a trusted repository's manifest still cannot copy %s",
  async (host) => {
    await using user = await SandboxUser.start(1);
    user.writeHome({ private: "secret" });
    user.write({
      ".patchlab/tools/echo.yaml": manifest({
        authentication: { method: "file_copy", copies: [{ host, container: "~/x" }] },
      }),
      "folder/file": "",
    });
    for (const link of ["link", "folder/link"]) symlinkSync(join(user.home, "private"), join(user.project, link));
    const result = await user.run([BINARY, "create", "--no-interactive", "--tool=echo", "--allow-untrusted-manifests"]);
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("may copy only from inside it") });
    expect([user.archives(), await user.containers()]).toEqual([[], []]);
  },
);

test("a run that is refused halfway keeps the sandbox that has its work", async () => {
  await using user = await SandboxUser.start(1);
  // Fits by itself, and no longer with the check's output.
  const prompt = "touch work #".padEnd(100 * 1024 - 10, "x");
  const { exitCode, stderr } = await user.create("--tool=shell", "-p", prompt, "--verify", "false");
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("at most 100 KiB")]);
  expect(await user.must([BINARY, "diff"])).toContain("a/work");
});

test("a check that saw refused files is doubted, and each way to lose work comes with its remedy", async () => {
  await using user = await SandboxUser.start(1);
  const flags = ["--verify", "test -e fixture.pem", "--report", "../report.json"];
  const { stderr } = await user.create("--tool=shell", "-p", "echo 1 | tee fixture.pem work", ...flags);
  expect(stderr).toContain("The check saw changes that are not on the branch: fixture.pem");
  expect(JSON.parse(user.read("../report.json")).repositories).toMatchObject([{ refused: ["fixture.pem"] }]);

  await user.git("switch", "--detach");
  expect((await user.patchlab("apply")).stderr).toContain("HEAD is on no branch");
  const [, patch = ""] = /get them with: git apply (.*)/.exec((await user.patchlab("destroy")).stderr) ?? [];
  await user.git("apply", patch);
  expect(user.read("fixture.pem")).toBe("1\n");
});
