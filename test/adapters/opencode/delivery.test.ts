import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import * as v from "valibot";
import { parse, stringify } from "yaml";
import { buildDelivery } from "../../../src/adapters/opencode/config/delivery.ts";
import { mapField } from "../../../src/adapters/opencode/config/frontmatter.ts";
import { OPENCODE_2 } from "../../../src/adapters/opencode/dialects/opencode-2.ts";
import { readSessionConfig } from "../../../src/adapters/opencode/session-config.ts";
import { OpenCodeSettings } from "../../../src/adapters/opencode/settings.ts";
import type { Launch } from "../../../src/tools/tool.ts";
import { NO_EVENTS } from "../../helpers/app.ts";
import { User, writeFiles } from "../../helpers/user.ts";

const CONFIG = ".config/opencode/opencode.json";
const NO_EXTRAS = { defaultFiles: {}, forcedFiles: {}, defaultConfig: {}, environment: {} };

interface Options {
  project?: Record<string, string>;
  settings?: object;
  mode?: Launch["mode"];
  agent?: string;
  env?: Record<string, string>;
}

async function deliver(user: User, { project = {}, settings, mode = "prompt", agent, env }: Options = {}) {
  const request = {
    launch: { mode, agent, passthrough: [] },
    stagingFolder: user.root,
    project: {
      hostRoot: user.project,
      containerRoot: "/work",
      folder: "",
      repairAdvice: "Mend it",
      readFiles: async () => new Map(Object.entries(project)),
    },
  };
  const parsed = v.parse(OpenCodeSettings, { copy_host_auth: false, ...settings });
  const found = await readSessionConfig(
    request,
    { settings: parsed, dialect: OPENCODE_2, events: NO_EVENTS },
    { HOME: user.home, ...env },
  );
  const { files, environment } = await buildDelivery(found, NO_EXTRAS, {
    isLocked: false,
    addressOf: (port) => `gateway:${port + 1}`,
    standIn: () => undefined,
  });
  const elsewhere = `.patchlab/host${user.home}/`;
  const paths = [...files.keys()].map((path) => path.replace(elsewhere, "~/")).sort();
  return { found, files, environment, paths, elsewhere };
}

function link(user: User, path: string, target: string) {
  mkdirSync(dirname(join(user.home, path)), { recursive: true });
  symlinkSync(join(user.home, target), join(user.home, path));
}

test("secret files stay out of every folder, unless the config names them or the user asks", async () => {
  using user = new User();
  const secrets = [
    ...["plugin/.env", "plugin/deep/id_rsa", "plugin/.npmrc", "notes/secrets.yaml"],
    ...[".config/opencode/.env", ".config/opencode/plugins/a/credentials.json", ".claude/skills/s/.env.local"],
  ];
  writeFiles(user.home, {
    ...Object.fromEntries(secrets.map((path) => [path, "_authToken=abc"])),
    [CONFIG]: { plugin: ["~/plugin"], instructions: ["~/notes/*"], username: "{file:./named.key}" },
    ".config/opencode/named.key": "",
    "plugin/.env.example": "",
    "plugin/deep/.npmrc": "fund=false",
    "plugin/node_modules/tls/roots.pem": "",
  });
  const { paths, found } = await deliver(user);
  expect(paths).toEqual([
    ".config/opencode/named.key",
    CONFIG,
    "~/plugin/.env.example",
    "~/plugin/deep/.npmrc",
    "~/plugin/node_modules/tls/roots.pem",
  ]);
  expect(found.host.withheld.sort()).toEqual(secrets.map((path) => join(user.home, path)).sort());
  const all = await deliver(user, { settings: { copy_secret_files: true } });
  expect(all.paths).toHaveLength(paths.length + secrets.length);
});

test("a script brings what it imports, and nothing else of its folder", async () => {
  using user = new User();
  const command = (script: string) => ({ type: "local", command: ["run", `~/${script}`] });
  const needed = {
    "js/main.ts":
      'import a from "./a.js"; import type { T } from "./types"; import "./secrets.json"; import "pkg/sub";',
    "js/a.ts": 'export * from "../shared"; import "./main.ts"; import "not-installed";',
    "js/package.json": "{}",
    "js/node_modules/pkg/package.json": '{"dependencies": {"@scope/dep": "1"}}',
    "js/node_modules/@scope/dep/package.json": '{"dependencies": {"pkg": "1"}}',
    "shared/index.js": "",
    "py/server.py": "import os, helper\nfrom lib.db import connect",
    "py/helper.py": "import deeper",
    "py/deeper.py": "",
    "py/lib/db.py": "",
    "sh/run.sh": '. "$(dirname "$0")/common.sh"',
    "sh/common.sh": "",
  };
  const others = ["js/types.ts", "js/secrets.json", "js/node_modules/other/package.json", "py/other.py", "py/lib/a.db"];
  writeFiles(user.home, {
    ...needed,
    ...Object.fromEntries(others.map((path) => [path, "{}"])),
    [CONFIG]: { plugin: ["~/js/main.ts"], mcp: { a: command("py/server.py"), b: command("sh/run.sh") } },
  });
  const { paths, found } = await deliver(user);
  expect(paths).toEqual([CONFIG, ...Object.keys(needed).map((path) => `~/${path}`)].sort());
  expect(found.host.withheld).toEqual([join(user.home, "js/secrets.json")]);
});

test("a linked plugin finds its neighbours, and a linked package its own packages", async () => {
  using user = new User();
  writeFiles(user.home, {
    "dev/index.js": "import { a } from './a.js'; import 'pkg';",
    "dev/a.js": "",
    "dev/store/node_modules/pkg/package.json": { dependencies: { dep: "1" } },
    "dev/store/node_modules/dep/package.json": {},
  });
  link(user, ".config/opencode/plugins/mine.js", "dev/index.js");
  link(user, "dev/node_modules/pkg", "dev/store/node_modules/pkg");
  const { paths, files, elsewhere } = await deliver(user);
  expect(files.text(".config/opencode/plugins/mine.js")).toBe(
    `import { a } from "/home/patchlab/${elsewhere}dev/a.js"; import 'pkg';`,
  );
  expect(paths).toEqual([
    ".config/opencode/plugins/mine.js",
    ".config/opencode/plugins/node_modules/pkg/node_modules/dep/package.json",
    ".config/opencode/plugins/node_modules/pkg/package.json",
    "~/dev/a.js",
  ]);
});

test("rules about host paths move with the files, in Markdown agents and OPENCODE_PERMISSION too", async () => {
  using user = new User();
  const agent = (project: string, home: string) =>
    [
      ...["\uFEFF---", `description: Guards: ${user.project}/a`, "permission:", "  edit:", "    '*': allow", "# Mine"],
      ...[`    ${project}: deny # never`, "permissions:", `  - { action: read, resource: ${home}, effect: deny }`],
      ...["---", "permission:", `  ${user.project}/a: prose`],
    ].join("\r\n");
  writeFiles(user.home, { ".config/opencode/agents/guard.md": agent(`${user.project}/ü/*`, `'${user.home}/.ssh/*'`) });
  const env = { OPENCODE_PERMISSION: JSON.stringify({ edit: { [`${user.project}/a`]: "deny" } }) };
  const { files, environment } = await deliver(user, { env });
  expect(files.text(".config/opencode/agents/guard.md")).toBe(agent('"/work/ü/*"', '"/home/patchlab/.ssh/*"').slice(1));
  expect(environment.OPENCODE_PERMISSION).toBe('{"edit":{"/work/a":"deny"}}');
});

test("a field stays valid YAML whatever its keys become", () => {
  const key = fc.string({ unit: fc.constantFrom(..."/~ab *:#'\"é"), minLength: 1 });
  const change = (text: string) => text.replace(/^~/, "/");
  const holds = (rules: Record<string, string>) => {
    const edited = mapField(`---\n${stringify({ permission: rules })}---\n`, "permission", change);
    const keys = Object.keys(parse(edited.slice(4, -4)).permission);
    expect(keys.map(change)).toEqual(Object.keys(rules).map(change));
    for (const name of Object.keys(rules)) expect(keys).toContain(change(name));
  };
  fc.assert(fc.property(fc.dictionary(key, fc.constant("deny")), holds), {
    seed: 4,
    examples: [[{ "~a": "deny", "/a": "deny" }]],
  });
});

test.each([
  { [CONFIG]: { model: { providerID: "p", model: "a/b", variant: "high" } } },
  { [CONFIG]: { model: "x/y", agents: { build: { model: { providerID: "p", model: "a/b", variant: "high" } } } } },
  { ".config/opencode/agents/build.md": "---\nmodel:\n  providerID: p\n  model: a/b\n  variant: high\n---\n" },
  { ".config/opencode/agents/build.md": "---\ndescription: a: b\nmodel: p/a/b\nvariant: high\n---\n" },
])("the model is read from %j", async (files) => {
  using user = new User();
  writeFiles(user.home, files);
  const { found } = await deliver(user);
  expect(found.model).toEqual({ provider: "p", id: "a/b", variant: "high", chosenBy: "config" });
  expect(found.ownProviders).toContain("p");
});

test("a broken config stops only a launch", async () => {
  using user = new User();
  const project = { "opencode.json": "{ oops", ".opencode/agents/build.md": "---\nmodel: *nothing\n---\n" };
  await expect(deliver(user, { project })).rejects.toMatchObject({
    message: expect.stringContaining("opencode.json:1:3"),
    hints: ["Mend it"],
  });
  writeFiles(user.home, { [CONFIG]: '{ "apiKey": "sk-unfinished' });
  await expect(deliver(user)).rejects.toThrow(join(user.home, CONFIG));
  expect((await deliver(user, { project, mode: "none" })).paths).toEqual([]);
});

test("a loopback MCP server is sent its own name, unless the user has chosen one", async () => {
  using user = new User();
  const remote = (url: string, headers?: object) => ({ type: "remote", url, headers });
  const far = remote("https://example.com/?next=http://localhost:70");
  const mcp = { a: remote("{env:URL}", { b: "c" }), own: remote("http://localhost:80", { host: "mine" }), far };
  writeFiles(user.home, { [CONFIG]: { mcp } });
  const project = { "opencode.json": JSON.stringify({ mcp: { servers: { p: remote("http://[::1]:90/mcp") } } }) };
  const { files, environment } = await deliver(user, { project, env: { URL: "http://127.0.0.1:70/mcp" } });
  const staged = JSON.parse(files.text(CONFIG) ?? "").mcp;
  expect(staged.a).toEqual(remote("http://gateway:71/mcp", { b: "c", Host: "127.0.0.1:70" }));
  expect([staged.own.headers, staged.far.headers]).toEqual([{ host: "mine" }, undefined]);
  expect(JSON.parse(environment.OPENCODE_CONFIG_CONTENT ?? "").mcp.servers.p).toEqual(
    remote("http://gateway:91/mcp", { Host: "[::1]:90" }),
  );
});

test("undo data is off for a prompt, unless the user has a say about it", async () => {
  using user = new User();
  const topLayer = async (options?: Options) =>
    JSON.parse((await deliver(user, options)).environment.OPENCODE_CONFIG_CONTENT ?? "{}");
  expect(await topLayer()).toEqual({ snapshots: false });
  expect(await topLayer({ mode: "interactive" })).toEqual({});
  writeFiles(user.home, { [CONFIG]: { snapshot: true } });
  expect(await topLayer()).toEqual({});
});

test("only a profile's unattended run is told not to pause", async () => {
  using user = new User();
  const isTold = async (options: Options) =>
    (await deliver(user, options)).paths.includes(".config/opencode/AGENTS.md");
  expect(await isTold({ agent: "sdd-orchestrator-cheap" })).toBe(true);
  expect(await isTold({ project: { "opencode.json": '{ "default_agent": "gentle-orchestrator" }' } })).toBe(true);
  expect(await isTold({ agent: "sdd-orchestrator-cheap", mode: "interactive" })).toBe(false);
  expect(await isTold({ agent: "build" })).toBe(false);
});
