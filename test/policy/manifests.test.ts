import { expect, test } from "bun:test";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";
import { manifest } from "../helpers/manifest.ts";

test("a manifest's tool is checked and retried, and its stderr counts as a sign of life", async () => {
  await using user = await LocalUser.start();
  const script =
    "case $1 in *fails*) touch done;; *) for i in $(seq 12); do echo busy >&2; sleep 0.2; done; esac; echo Finished";
  user.writeHome({
    ".config/patchlab/tools/echo.yaml": manifest({ prompt_launch_command: ["sh", "-c", script, "sh", "{{prompt}}"] }),
  });
  const flags = ["--verify", "test -e done", "--idle-timeout", "2s", "--report", "../report.json"];
  expect((await user.create("--tool", "echo", "-p", "Work", ...flags)).exitCode).toBe(0);
  expect(JSON.parse(user.read("../report.json"))).toMatchObject({
    answer: "Finished\n",
    cost: null,
    attempts: [{ check: { passed: false } }, { check: { passed: true } }],
  });
});

test("a manifest replaces the built-in only when it says so, and then inherits neither -p nor --passthrough", async () => {
  await using user = await LocalUser.start();
  const fields = {
    name: "scripted",
    authentication: { method: "environment_variables", variable_names: ["SET", "EMPTY", "UNSET"] },
  };
  user.writeHome({ ".patchlab/tools/mine.yaml": manifest(fields) });
  expect((await user.patchlab("list-tools")).stderr).toContain("mine.yaml:1: scripted is built in");

  user.writeHome({ ".patchlab/tools/mine.yaml": manifest({ ...fields, overrides_builtin: true }) });
  expect(await user.create("-p", "Hello")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("prompt_launch_command"),
  });
  Object.assign(user.env, { SET: "1", EMPTY: "" });
  expect((await user.create("--no-interactive")).stderr).toContain("UNSET is not set");
  expect(await user.inside("ls ~/.config/scripted 2>/dev/null || env | grep -E '^(SET|EMPTY|UNSET)=' | sort")).toBe(
    "EMPTY=\nSET=1",
  );
});

test("a manifest's login and variables are left out and named, until the user asks for copies", async () => {
  await using user = await LocalUser.start(undefined, {
    ".patchlab.json": JSON.stringify({ environment_variables: ["DEPLOY_TOKEN"] }),
  });
  user.env.DEPLOY_TOKEN = "real-secret-variable";
  user.writeHome({
    "login.json": { token: "real-secret-file" },
    ".config/patchlab/tools/echo.yaml": manifest({
      authentication: { method: "file_copy", copies: [{ host: "~/login.json", container: "~/login.json" }] },
    }),
  });
  const search = () => user.inside('cd; grep -rl real-secret . "$TMPDIR" | sort; env | grep real-secret || true');
  const { stderr } = await user.create("--tool=echo", "--keys=host", "--no-interactive", "--allow-untrusted-manifests");
  expect(stderr).toMatch(/Left out.*login.json, DEPLOY_TOKEN/);
  expect(await search()).toBe("");
  await user.succeed("resume", "--keys=copy", "--no-interactive");
  expect(await search()).toMatch(/login.json.*DEPLOY_TOKEN=real-secret-variable/s);
});

test("a manifest's tool gets its artifacts back in a new container", async () => {
  await using user = await LocalUser.start();
  user.writeHome({
    ".config/patchlab/tools/echo.yaml": manifest({
      prompt_launch_command: ["sh", "-c", 'echo "$1" >>~/history; cat ~/history', "sh", "{{prompt}}"],
      extractable_artifacts: [
        { name: "history", container_path: "~/history", type: "file", archive_subpath: "history" },
      ],
    }),
  });
  await user.succeed("create", "--tool=echo", "-p", "first");
  await user.removeContainers();
  expect(await user.succeed("resume", "-p", "second")).toBe("first\nsecond");
});

test("a manifest with no base takes any prompt on stdin, with its files' paths, and keeps the model that it was given", async () => {
  await using user = await LocalUser.start();
  user.writeHome({
    "plan.txt": "",
    ".config/patchlab/tools/echo.yaml": manifest({
      base_image: undefined,
      image_user: undefined,
      authentication: undefined,
      prompt_on_stdin: true,
      model_flag: "-m",
      prompt_launch_command: ["sh", "-c", 'echo "$@"; cat', "sh"],
    }),
  });
  await user.commit({ "go.mod": "module sample\n\ngo 1.24\n" });
  const flags = ["--model", "big", "--prompt-file", join(user.home, "plan.txt"), "--passthrough=--own", "--no-install"];
  const { stdout, stderr } = await user.create("--tool=echo", "--prompt=--help me", ...flags);
  expect(stderr).toContain("Base image golang:1.24");
  expect(stdout).toMatch(/^-m big --own\n--help me\n\nRead these files.*\n- \/.*context\/plan.txt\n$/);
  expect(await user.succeed("resume", "-p", "again")).toBe("-m big\nagain");
});

test("a script is told of attached files beside its text, and dots are a sign of life", async () => {
  await using user = await LocalUser.start();
  const script = "for i in $(seq 15); do printf .; sleep 0.2; done";
  const flags = ["--prompt-file", "README.md", "--idle-timeout", "2s"];
  expect(await user.create("--tool=shell", "-p", script, ...flags)).toMatchObject({
    exitCode: 0,
    stdout: `${".".repeat(15)}\n`,
    stderr: expect.stringMatching(/finds the files at: .*context\/README.md/),
  });
});

test("a repository's manifest must be trusted with its provider's key", async () => {
  await using user = await LocalUser.start();
  user.write({ ".patchlab/tools/echo.yaml": manifest({ provider: { name: "openai", key_variable: "MY_KEY" } }) });
  const { stderr, exitCode } = await user.create("--tool=echo", "--no-interactive");
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/read your variable MY_KEY.*OPENAI_BASE_URL/s)]);
});
