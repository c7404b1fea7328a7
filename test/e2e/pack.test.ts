import { expect, test } from "bun:test";
import { join } from "node:path";
import { LEGACY_PACK } from "../helpers/legacy-pack.ts";
import { treeOf } from "../helpers/tree.ts";
import { User, writeFiles } from "../helpers/user.ts";

test("a pack is listed, installed, edited, upgraded and removed", async () => {
  using user = new User();
  const status = async () => JSON.parse(await user.must(["patchlab", "pack", "list", "--json"]))[0];
  expect(await status()).toMatchObject({ name: "python", project: "missing", global: "missing" });
  const planned = await user.patchlab("pack", "install", "python", "--dry-run");
  expect(planned.stdout).toContain("Would create .opencode/agent/python-expert.md\n");
  expect([treeOf(user.project), treeOf(user.home)]).toEqual([{}, {}]);

  expect(await user.patchlab("pack", "install", "python")).toEqual({
    stdout: "Installed python in .opencode: 5 agents, 10 skills\npython-expert is now the default agent\n",
    stderr: "",
    exitCode: 0,
  });
  expect(await status()).toMatchObject({ project: "current", global: "missing" });
  expect(await user.patchlab("lint")).toMatchObject({ stdout: "0 errors and 0 warnings in .opencode\n", exitCode: 0 });

  user.write({ ".opencode/context/python/standards.md": "Ours\n" });
  const kept = "Kept your .opencode/context/python/standards.md\n";
  expect((await user.patchlab("pack", "install", "python")).stdout).toBe(`${kept}Nothing to update in .opencode\n`);
  expect((await user.patchlab("pack", "uninstall", "python")).stdout).toBe(`${kept}Removed python from .opencode\n`);
});

test("a global installation says that the user's default agent stays", async () => {
  using user = new User();
  const config = join(user.openCodeConfig, "opencode.json");
  writeFiles(user.openCodeConfig, { "opencode.json": { default_agent: "plan" } });
  const { stdout } = await user.patchlab("pack", "install", "python", "--global");
  expect(stdout).toContain(`Your default agent stays plan, as set in ${config}\n`);
  expect(await user.must(["patchlab", "lint"])).toBe(`0 errors and 0 warnings in ${user.openCodeConfig}`);

  writeFiles(user.openCodeConfig, { "opencode.json": { default_agent: "python-expert" } });
  const { stderr } = await user.patchlab("pack", "uninstall", "python", "--global");
  expect(stderr).toContain(`${config} still sets default_agent to python-expert`);
});

test("lint gives file, line and fix, and fails on errors but not on warnings", async () => {
  using user = new User();
  user.write({ ".opencode/agent/a.md": "---\ndescription: Use when: asked\n---\n" });
  expect(await user.patchlab("lint")).toEqual({
    stdout: `.opencode/agent/a.md:2: warning: This is not valid YAML, so OpenCode has to guess [frontmatter]
  fix: Put the value in quotes
0 errors and 1 warning in .opencode
`,
    stderr: "",
    exitCode: 0,
  });
  user.write({ ".opencode/agent/a.md": "---\ntemprature: 0.2\n---\n" });
  const { stdout, exitCode } = await user.patchlab("lint", ".", "--json");
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout)).toEqual({
    folder: join(user.project, ".opencode"),
    errors: 1,
    warnings: 0,
    fixes: [],
    findings: [
      {
        file: join(user.project, ".opencode/agent/a.md"),
        line: 2,
        severity: "error",
        rule: "leaked-key",
        message: "OpenCode does not know temprature, and sends it to the provider",
        fix: "Write temperature if you meant that. Remove it, or move it under options if it is for the provider",
      },
    ],
  });
  expect(await user.must(["patchlab", "lint", "--ignore", "leaked-key"])).toBe("0 errors and 0 warnings in .opencode");
});

test("lint --fix lists its changes with their backups", async () => {
  using user = new User();
  user.write(LEGACY_PACK);
  const planned = await user.patchlab("lint", "--fix", "--dry-run");
  expect(planned).toMatchObject({ stdout: expect.stringContaining("Would remove .opencode/config.json"), exitCode: 1 });
  const { errors, fixes } = JSON.parse(await user.must(["patchlab", "lint", ".opencode", "--fix", "--json"]));
  expect(errors).toBe(0);
  expect(fixes.at(-1)).toMatchObject({ action: "remove", file: join(user.project, ".opencode/config.json") });
  expect(user.read(fixes.at(-1).backup)).toBe(LEGACY_PACK[".opencode/config.json"]);
});

test("lint takes a pack that is not installed, and refuses what is no config folder", async () => {
  using user = new User();
  user.write({ "pack/agent/a.md": "Body\n", "src/main.py": "" });
  expect(await user.must(["patchlab", "lint", "pack"])).toBe("0 errors and 0 warnings in pack");
  const failures = [
    [["src"], "holds no OpenCode config, agents or skills", 1],
    [["src/main.py"], "is not a folder", 1],
    [["gone"], "does not exist", 1],
    [[], "Found no .opencode folder", 1],
    [["pack", "--global"], "not both", 2],
    [["--ignore=regstry"], "The nearest is registry", 2],
    [["--dry-run"], "only with --fix", 2],
  ];
  for (const [args, message, exitCode] of failures) {
    expect(await user.patchlab("lint", ...args)).toEqual({
      stdout: "",
      stderr: expect.stringContaining(message),
      exitCode,
    });
  }
});

test("lint passes on what sync writes, alone and beside the pack and the plugins", async () => {
  using user = new User();
  const clean = { stdout: `0 errors and 0 warnings in ${user.openCodeConfig}\n`, exitCode: 0 };
  await user.must(["patchlab", "sync", "--profile", "cheap:scripted/main"]);
  expect(await user.patchlab("lint", "--global")).toMatchObject(clean);
  await user.must(["patchlab", "pack", "install", "python", "--global"]);
  await user.must(["patchlab", "plugin", "install"]);
  expect(await user.patchlab("lint", "--global")).toMatchObject(clean);
});
