import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { CLAUDE } from "../../src/adapters/claude/agent.ts";
import { useAgents } from "../helpers/agents.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { manifest } from "../helpers/manifest.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { Terminal } from "../helpers/terminal.ts";
import { webServer } from "../proxy/fixture.ts";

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
  expect(tools.stdout).toMatch(/^opencode .*\nclaude .*\ncodex .*\ngemini .*\nshell .*\necho +Echo +yes +user/m);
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

test("a manifest's provider gets the key that a locked sandbox never has, until the cap", async () => {
  await using user = await SandboxUser.start(1);
  Object.assign(user.env, { OPENAI_BASE_URL: user.model.url, OPENAI_API_KEY: "real-secret-key" });
  const body = JSON.stringify({ model: "main", stream: true, messages: [] });
  const ask = `curl -sf -o /dev/null -H "Authorization: Bearer $OPENAI_API_KEY" --json '${body}' $OPENAI_BASE_URL/chat/completions`;
  user.writeHome({
    ".config/patchlab/tools/echo.yaml": manifest({
      provider: { name: "openai" },
      authentication: { method: "environment_variables", variable_names: ["OPENAI_API_KEY"] },
      prompt_on_stdin: true,
      prompt_launch_command: ["sh"],
    }),
  });
  const flags = ["--tool=echo", "--network=locked", "--max-tokens", "200"];
  const { stdout, stderr, exitCode } = await user.create(...flags, "-p", `env; for i in 1 2 3 4; do ${ask}; done`);
  expect({ exitCode, stderr }).toMatchObject({ exitCode: 4, stderr: expect.not.stringContaining("Left out") });
  expect(stdout).toContain("OPENAI_API_KEY=patchlab-placeholder");
  expect(user.model.requests.map(({ headers }) => headers.get("authorization"))).toEqual(
    Array(2).fill("Bearer real-secret-key"),
  );
});

test("doctor has a line for each agent that the user has, and tries the one that is their default", async () => {
  await using user = await SandboxUser.start(1);
  using _agents = useAgents(user);
  user.writeHome({
    ".patchlab/configuration.yaml": `default_tool: claude\ntool_configuration: { claude: { version: ${CLAUDE.defaultVersion} } }`,
    ".claude/settings.json": {},
    ".gemini/settings.json": "{ broken",
    "bin/codex": "#!/bin/sh\necho codex-cli 0.180.1\n",
  });
  chmodSync(join(user.home, "bin/codex"), 0o755);
  const env = { PATH: `${user.home}/bin:${user.env.PATH}` };
  const checks = JSON.parse(await user.must([user.binary, "doctor", "--json", "--image", BASE_IMAGE], { env }));
  expect(checks.slice(-4).map(({ name, status, detail }) => `${name} ${status} ${detail}`)).toEqual([
    expect.stringMatching(/^claude ok Claude Code .*, with ANTHROPIC_API_KEY for 127.0.0.1/),
    expect.stringMatching(/^codex ok Codex CLI 0.180.1, with OPENAI_API_KEY/),
    expect.stringMatching(/^gemini warning .*settings.json:1 is not valid JSON/),
    expect.stringMatching(/^sandbox ok Claude Code/),
  ]);
});

test("a repository that widens access is asked about once, and again when it changes", async () => {
  await using user = await LocalUser.start();
  using server = webServer();
  user.env.DATABASE_URL = "from-the-host";
  user.write({
    ".patchlab/tools/echo.yaml": manifest({}),
    ".patchlab/configuration.yaml": `default_tool: echo\nhost_ports: [${server.port}]\n`,
    ".patchlab.json": { environment_variables: ["DATABASE_URL"] },
  });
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
