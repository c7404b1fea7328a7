import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "../../src/opencode/owned-files-record.ts";
import { PLUGIN_NAMES, pluginFile } from "../../src/plugins/catalogue.ts";
import { User, writeFiles } from "../helpers/user.ts";

const FILE = "plugins/patchlab-handoff.js";

async function statuses(user) {
  const rows = JSON.parse((await user.patchlab("plugin", "status", "handoff", "--json")).stdout);
  return rows.map(({ scope, status }) => `${scope} ${status}`);
}

test.each(PLUGIN_NAMES)("the plugin %s imports no package", (name) => {
  const { imports, exports } = new Bun.Transpiler().scan(pluginFile(name).text);
  expect(imports.filter(({ path }) => !path.startsWith("node:"))).toEqual([]);
  expect(exports).toEqual(["default"]);
});

test("a plugin is installed, updated, spared when edited, and removed", async () => {
  using user = new User();
  const path = join(user.openCodeConfig, FILE);
  expect((await user.patchlab("plugin", "install", "handoff", "--dry-run")).stdout).toBe(`Would install ${path}\n`);
  expect(await statuses(user)).toEqual(["global missing"]);

  writeFiles(user.openCodeConfig, {
    [FILE]: "// An older release",
    ".patchlab/owned/plugin-handoff.json": { format_version: 1, files: { [FILE]: fingerprint("// An older release") } },
  });
  expect(await statuses(user)).toEqual(["global outdated"]);
  expect((await user.patchlab("plugin", "install", "handoff")).stdout).toBe(`Updated ${path}\n`);
  expect([await statuses(user), user.read(path)]).toEqual([["global current"], pluginFile("handoff").text]);

  user.write({ [path]: "// Mine" });
  for (const verb of ["install", "uninstall"]) {
    expect(await user.patchlab("plugin", verb, "handoff")).toMatchObject({
      stderr: expect.stringContaining("--force"),
      exitCode: 1,
    });
  }
  expect(await statuses(user)).toEqual(["global edited"]);
  const { stdout } = await user.patchlab("plugin", "uninstall", "handoff", "--force");
  expect([existsSync(path), user.read(/saved as (.*)/.exec(stdout)[1])]).toEqual([false, "// Mine"]);
});

test("--project uses the top of the repository, and uninstalling leaves nothing", async () => {
  using user = new User();
  await user.initRepository({ "src/a.ts": "" });
  await user.must(["patchlab", "plugin", "install", "--project"], { cwd: join(user.project, "src") });
  expect(readdirSync(join(user.project, ".opencode/plugins"))).toHaveLength(PLUGIN_NAMES.length);
  expect(await statuses(user)).toEqual(["global missing", "project current"]);
  await user.must(["patchlab", "plugin", "uninstall", "--project"]);
  expect(readdirSync(user.project).sort()).toEqual([".git", "src"]);
});

test.each([
  ['\uFEFF{\r\n\t// Mine\r\n\t"plugin": ["local-code-opencode-plugin@1.0.2",],\r\n}', "also loads"],
  ['{"plugin": [["local-code-opencode-plugin", {}]]}', "also loads"],
  ['{"plugins": [{"package": "local-code-opencode-plugin"}]}', "also loads"],
  ['{"plugin": ["not-local-code-opencode-plugin" /* "local-code-opencode-plugin" */]}', undefined],
  ['{"plugin": [', "Could not check"],
])("installing beside the config %j warns: %s", async (config, warning) => {
  using user = new User();
  user.write({ "opencode.jsonc": config });
  const { stderr, exitCode } = await user.patchlab("plugin", "install", "handoff");
  expect([exitCode, /warning: .*?(also loads|Could not check)/.exec(stderr)?.[1]]).toEqual([0, warning]);
});

test("an unknown plugin is a usage error that lists the known ones", async () => {
  using user = new User();
  expect(await user.patchlab("plugin", "install", "constructor")).toMatchObject({
    stderr: expect.stringContaining("The plugins are handoff"),
    exitCode: 2,
  });
});
