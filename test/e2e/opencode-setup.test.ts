import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scriptedConfig, startScriptedModel } from "../../scripts/scripted-model.ts";
import { obey, SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS, writeFiles } from "../helpers/user.ts";

const PLUGIN = `import { writeFileSync } from "node:fs";
const mark = () => writeFileSync("/tmp/plugin-loaded", "plugin-loaded");
export default { id: "mark", server: async () => (mark(), {}), setup: () => void mark() };`;

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("a set-up in symlinked dotfiles, with placeholders, a skill and a plugin, works offline", async () => {
    await using user = await SandboxUser.start(major);
    const [dotfiles, xdg] = [join(user.root, "dötfiles"), join(user.root, "xdg")];
    writeFiles(user.root, {
      "key file": "sk-from-a-file-1\n",
      "xdg/.keep": "",
      "home/prompt.md": "PROMPT FROM HOME",
      "dötfiles/AGENTS.md": "GLOBAL RULES",
      "dötfiles/plugins/mark.js": PLUGIN,
      "dötfiles/skills/greet/SKILL.md": "---\nname: greet\ndescription: GREETING SKILL\n---\nHello",
      "dötfiles/skills/greet/run.sh": "echo script-ran",
      "dötfiles/service.json": "{}",
      "dötfiles/opencode.jsonc": `\uFEFF// Mine, not http://localhost:1\r\n{\r
        "model": "scripted/main",
        "provider": { "scripted": { "npm": "@ai-sdk/openai-compatible", "models": { "main": {} }, "options": {
          "baseURL": "{env:MODEL_URL}", "apiKey": "{file:${user.root}/key file}", "headers": { "x-team": "{env:TEAM}" } } } },
        "agent": { "build": { "prompt": "{file:~/prompt.md}" } },
        "permission": { "bash": { "*": "allow", "rm *": "deny" } },
        "mcp": { "notes": { "type": "local", "command": ["/opt/homebrew/bin/uvx", "notes"] } },\r\n}`,
    });
    chmodSync(join(dotfiles, "skills/greet/run.sh"), 0o755);
    symlinkSync(dotfiles, join(xdg, "opencode"));
    rmSync(join(user.home, ".config"), { recursive: true });
    Object.assign(user.env, {
      XDG_CONFIG_HOME: xdg,
      MODEL_URL: user.model.url,
      TEAM: "blue",
      GITHUB_TOKEN: "ghp_not_asked_for",
    });

    const look = 'run: ~/.config/opencode/skills/greet/run.sh; cat /tmp/plugin-loaded; echo "[$GITHUB_TOKEN]"';
    const { stdout, stderr } = await user.create("-p", look);
    expect(stdout).toBe("Output: script-ran\nplugin-loaded[]\n");
    expect(stderr).toContain("The MCP server notes will not start: the image has no /opt/homebrew/bin/uvx");
    const [request] = user.model.requests;
    expect([request?.headers.get("authorization"), request?.headers.get("x-team")]).toEqual([
      "Bearer sk-from-a-file-1",
      "blue",
    ]);
    for (const text of ["PROMPT FROM HOME", "GLOBAL RULES", "GREETING SKILL"])
      expect(JSON.stringify(request?.body)).toContain(text);
    expect((await user.inspect()).forwards).toEqual([expect.objectContaining({ port: user.model.port })]);

    await user.patchlab("resume", "-p", "run: rm README.md");
    expect(await user.inside("ls; test ! -e ~/.config/opencode/service.json")).toBe("README.md");
  });

  test("a port that only the repository names needs a flag, and its config stays as it is", async () => {
    await using user = await SandboxUser.start(major);
    const { $schema: _, ...config } = scriptedConfig(user.model.url);
    await user.commit({
      "opencode.json": config,
      ".opencode/agents/extra.md": "---\ndescription: Extra\n---\nHello\n",
    });
    rmSync(user.openCodeConfig, { recursive: true });

    const refused = await user.create("-p", "Hello");
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`--host-port ${user.model.port}`) });
    expect([user.archives(), await user.git("branch", "--list", "patchlab/*")]).toEqual([[], ""]);

    const allowed = await user.create(
      "--host-port",
      String(user.model.port),
      "-p",
      "run: test -w opencode.json && git status -s && echo clean",
    );
    expect(allowed).toMatchObject({ stdout: "Output: clean\n", stderr: expect.stringContaining("No changes") });
  });

  test("a provider that defaults to loopback works with no URL in the config", async () => {
    await using user = await SandboxUser.start(major);
    using lynkr = startScriptedModel(obey, 8081);
    user.configure({
      model: "lynkr/local",
      provider: { lynkr: { options: { apiKey: "none" }, models: { local: {} } } },
    });
    expect((await user.create("-p", "Hello")).stdout).toBe("Answer from local\n");
    expect(lynkr.requests).toHaveLength(1);
  });

  test("--profile runs on that profile's agent and model, also in a conversation that had others", async () => {
    await using user = await SandboxUser.start(major);
    await user.patchlab("sync", "--profile", "cheap:scripted/other");
    expect(await user.create("--profile", "dear", "-p", "Hi")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("cheap"),
    });
    expect((await user.create("-p", "Hello")).stdout).toBe("Answer from main\n");
    expect((await user.patchlab("resume", "--profile", "cheap", "-p", "Again")).stdout).toBe("Answer from other\n");
    expect(user.model.requests.at(-1)?.messages[0]?.text).toContain("sdd-apply-cheap");
  });

  test("--pack makes the pack's agent the default, without touching host or branch", async () => {
    await using user = await SandboxUser.start(major);
    const { exitCode, stderr } = await user.create("--pack", "python", "-p", "Hello");
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining("No changes")]);
    expect(user.model.requests[0]?.messages[0]?.text).toContain("python-coder");
    expect(await user.must(["ls", "-A", user.openCodeConfig])).toBe("opencode.json");
  });
});

test("OpenCode 2's logins come from its database, and a changed one replaces the old on resume", async () => {
  await using user = await SandboxUser.start(2);
  const login = {
    id: "cred_1",
    integrationID: "scripted",
    label: "work",
    active: true,
    value: { type: "key", key: "sk-stored-1" },
  };
  await user.opencode(["auth", "import", "--standalone"], { input: JSON.stringify([login]) });
  user.writeHome({ ".local/share/opencode/auth.json": { scripted: { type: "api", key: "sk-stale-leftover" } } });
  await user.must(user.createCommand("-p", "Hello"));
  {
    using database = new Database(join(user.home, ".local/share/opencode/opencode.db"));
    database.run("UPDATE credential SET value = replace(value, 'stored-1', 'stored-2')");
  }
  await user.patchlab("resume", "-p", "Again");
  expect(user.model.requests.map(({ headers }) => headers.get("authorization"))).toEqual([
    "Bearer sk-stored-1",
    "Bearer sk-stored-2",
  ]);
});

test("an OAuth token that the sandbox renewed is not replaced by the host's older one", async () => {
  await using user = await SandboxUser.start(1);
  const login = (access: string, expires: number) => ({
    ".local/share/opencode/auth.json": { subscribed: { type: "oauth", access, refresh: "r", expires } },
  });
  const stored = async () => JSON.parse(await user.inside("cat ~/.local/share/opencode/auth.json")).subscribed.access;
  user.writeHome(login("first", 100));
  await user.idle();
  await user.inside("sed -i s/first/renewed/\\;s/100/200/ ~/.local/share/opencode/auth.json");
  await user.patchlab("resume", "--no-interactive");
  expect(await stored()).toBe("renewed");
  user.writeHome(login("newest", 300));
  await user.patchlab("resume", "--no-interactive");
  expect(await stored()).toBe("newest");
});

test("configuration.yaml turns off the copies, the proxy and the handoff, and sets variables", async () => {
  await using user = await SandboxUser.start(1);
  const settings = (lines: string) => ({
    ".patchlab/configuration.yaml": `default_tool: opencode\ntool_configuration:\n  opencode:\n${lines}`,
  });
  user.writeHome({
    ".local/share/opencode/auth.json": { scripted: { type: "api", key: "sk-stays-at-home" } },
    ...settings(
      '    copy_host_configuration: false\n    copy_host_auth: false\n    handoff: false\n    environment:\n      SOME_FLAG: "1"\n',
    ),
  });
  await user.idle();
  expect(await user.inside("echo $SOME_FLAG; find ~ -name auth.json -o -name opencode.json -o -name '*handoff*'")).toBe(
    "1",
  );

  user.writeHome(settings("    proxy_local_models: false\n"));
  const { exitCode, stderr } = await user.patchlab("resume", "-p", "Hello");
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringMatching(/cannot reach host.patchlab.internal.*listen beyond loopback/s),
  ]);
});

test("a model server that is down is named before anything is created", async () => {
  await using user = await SandboxUser.start(1);
  user.model[Symbol.dispose]();
  const { exitCode, stderr } = await user.create("-p", "Hello");
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`Nothing listens on 127.0.0.1:${user.model.port}`)]);
  expect(user.archives()).toEqual([]);
});

test("with a provider that has no model, no free hosted one is picked", async () => {
  await using user = await SandboxUser.start(1);
  user.writeHome({ ".config/opencode/opencode.json": { provider: { empty: {} } } });
  expect(await user.create("-p", "Hello")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/Creating sandbox.*No model is configured.*ollama pull/s),
  });
  expect(user.archives()).toEqual([]);
});
