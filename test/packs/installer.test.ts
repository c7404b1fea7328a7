import { expect, test } from "bun:test";
import { existsSync, lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { findPack, readPack } from "../../src/packs/catalogue.ts";
import { installPack, packStatus, uninstallPack } from "../../src/packs/installer.ts";
import { lint } from "../../src/packs/lint/index.ts";
import { globalTarget, projectTarget } from "../../src/packs/target.ts";
import { treeOf } from "../helpers/tree.ts";
import { User, writeFiles } from "../helpers/user.ts";

const python = findPack("python");
const REGISTRY = ".opencode/config/agent-metadata.json";
const skill = (name: string, keywords: string) =>
  `---\nname: ${name}\ndescription: Helps\nmetadata:\n  keywords: ${keywords}\n---\n`;
const goPack = (files = {}) =>
  readPack("go", {
    "pack.yaml": "description: Go\nversion: 1.0.0\ndefaultAgent: go-expert\n",
    "agent/go-expert.md": "---\nmode: primary\n---\n{{skill-table}}\n",
    ...files,
  });

const install = (user: User, pack = python, options = {}) =>
  installPack(pack, projectTarget(user.project), { env: user.env, ...options });
const uninstall = (user: User, pack = python, options = {}) =>
  uninstallPack(pack, projectTarget(user.project), { env: user.env, ...options });
const findings = (user: User) => lint(projectTarget(user.project), user.env);

test.each([
  ["an empty project", {}],
  [
    "a config that holds only its schema",
    { ".opencode/opencode.json": { $schema: "https://opencode.ai/config.json" } },
  ],
  [
    "the user's own agent, registry and config",
    {
      ".opencode/agent/mine.md": "Mine\n",
      ".opencode/opencode.jsonc": '\uFEFF{\r\n\t// café\r\n\t"model": "a/b", // mine\r\n}\r\n',
      [REGISTRY]: { agents: { mine: { id: "mine" } }, subagents: {}, skills: {} },
    },
  ],
])("installing and uninstalling leaves %s as it was", async (_, files) => {
  using user = new User();
  user.write(files);
  const before = treeOf(user.project);
  await install(user, python, { dryRun: true });
  expect(treeOf(user.project)).toEqual(before);

  expect(await install(user)).toMatchObject({ kept: [], changesDefault: true });
  expect(findings(user)).toEqual([]);
  expect((await install(user)).changes).toEqual([]);
  const installed = treeOf(user.project);
  expect(JSON.stringify(installed)).not.toContain(user.root);
  await uninstall(user, python, { dryRun: true });
  expect(treeOf(user.project)).toEqual(installed);

  await uninstall(user);
  expect(treeOf(user.project)).toEqual(before);
  expect(await uninstall(user)).toBeUndefined();
});

test.each(["opencode.json", ".opencode/opencode.jsonc", "../home/.config/opencode/opencode.json"])(
  "a default agent chosen in %s stays",
  async (file) => {
    using user = new User();
    user.write({ [file]: { default_agent: "plan" } });
    const chosenAgent = { agent: "plan", path: join(user.project, file) };
    expect(await install(user)).toMatchObject({ changesDefault: false, chosenAgent });
    expect(existsSync(join(user.project, ".opencode/opencode.json"))).toBe(false);
  },
);

test.each([{}, { default_agent: "plan" }])("a default changed to %j after installing stays", async (config) => {
  using user = new User();
  await install(user);
  user.write({ ".opencode/opencode.json": config });
  await install(user);
  await uninstall(user);
  expect(Object.keys(treeOf(join(user.project, ".opencode")))).toEqual(["opencode.json"]);
  expect(JSON.parse(user.read(".opencode/opencode.json"))).toEqual(config);
});

test("a project gets its own default even where the global pack set the same", async () => {
  using user = new User();
  await installPack(python, globalTarget(user.env), { env: user.env });
  await install(user);
  expect(JSON.parse(user.read(".opencode/opencode.json")).default_agent).toBe("python-expert");
});

test("an upgrade replaces, adds and drops files and entries, but not edited ones", async () => {
  using user = new User();
  const skills = (keywords: string, ...names: string[]) =>
    goPack(Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skill(name, keywords)])));
  await install(user, skills("old", "changed", "dropped", "edited"));
  const edited = `${skill("edited", "old")}Mine\n`;
  user.write({ ".opencode/skills/edited/SKILL.md": edited });

  const { kept } = await install(user, skills("new", "added", "changed", "edited"));
  expect(kept).toEqual([join(user.project, ".opencode/skills/edited/SKILL.md")]);
  expect(user.read(kept[0])).toBe(edited);
  const entries = Object.values(JSON.parse(user.read(REGISTRY)).skills);
  expect(entries.map(({ id, triggers }) => `${id}:${triggers}`)).toEqual(["changed:new", "edited:old", "added:new"]);
  expect(findings(user)).toEqual([]);
});

test("uninstalling keeps an edited file, until forced, and then backs it up", async () => {
  using user = new User();
  await install(user);
  user.write({ ".opencode/context/python/standards.md": "Ours\n" });
  expect(await packStatus(python, projectTarget(user.project))).toBe("edited");
  await uninstall(user);
  expect(user.read(".opencode/context/python/standards.md")).toBe("Ours\n");
  const { backups } = await uninstall(user, python, { force: true });
  expect(backups.map(({ savedAs }) => user.read(savedAs))).toEqual(["Ours\n"]);
  expect(treeOf(user.project)).toEqual({});
});

test("two packs share the registry, and each takes out only its own", async () => {
  using user = new User();
  await install(user, goPack());
  const alone = treeOf(user.project);
  expect((await install(user)).chosenAgent.agent).toBe("go-expert");
  expect(Object.keys(JSON.parse(user.read(REGISTRY)).agents)).toEqual(["go-expert", "python-expert"]);
  await uninstall(user);
  expect(JSON.parse(user.read(REGISTRY))).toMatchObject(JSON.parse(alone[REGISTRY]));
  await uninstall(user, goPack());
  expect(treeOf(user.project)).toEqual({});
});

test("an agent of the same name in agents/ is kept, and gets no twin in agent/", async () => {
  using user = new User();
  user.write({ ".opencode/agents/python-coder.md": "Mine\n" });
  expect((await install(user)).kept).toEqual([join(user.project, ".opencode/agents/python-coder.md")]);
  expect(existsSync(join(user.project, ".opencode/agent/python-coder.md"))).toBe(false);
  await uninstall(user, python, { force: true });
  expect(treeOf(join(user.project, ".opencode"))).toEqual({ agents: null, "agents/python-coder.md": "Mine\n" });
});

test.each([".opencode/opencode.json", REGISTRY])(
  "a broken %s stops the installation before it writes",
  async (file) => {
    using user = new User();
    user.write({ [file]: '{\n  "a" 1\n}' });
    const before = treeOf(user.project);
    await expect(install(user)).rejects.toThrow(`${file}:2:7: colon expected`);
    expect(treeOf(user.project)).toEqual(before);
  },
);

test("a linked global config is edited through its link", async () => {
  using user = new User();
  user.write({ "dotfiles.json": "{}\n" });
  writeFiles(user.openCodeConfig, { ".gitignore": "" });
  symlinkSync(join(user.project, "dotfiles.json"), join(user.openCodeConfig, "opencode.json"));
  await installPack(python, globalTarget(user.env), { env: user.env });
  expect(lstatSync(join(user.openCodeConfig, "opencode.json")).isSymbolicLink()).toBe(true);
  expect(JSON.parse(user.read("dotfiles.json"))).toEqual({ default_agent: "python-expert" });
});

test("the project's folder is the nearest .opencode, or else at the top of the repository", async () => {
  using user = new User();
  const inner = join(user.project, "api/src");
  mkdirSync(inner, { recursive: true });
  expect(projectTarget(inner).folder).toBe(join(inner, ".opencode"));
  await user.initRepository();
  expect(projectTarget(inner).folder).toBe(join(user.project, ".opencode"));
  mkdirSync(join(user.project, "api/.opencode"));
  expect(projectTarget(inner).folder).toBe(join(user.project, "api/.opencode"));
});
