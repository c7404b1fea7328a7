import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { RULES } from "../../../src/packs/lint/finding.ts";
import { lint } from "../../../src/packs/lint/index.ts";
import { User, writeFiles } from "../../helpers/user.ts";

const GLOBAL = "../../home/.config/opencode";
const REGISTRY = "config/agent-metadata.json";
const md = (...lines: string[]) => `---\n${lines.join("\n")}\n---\nBody\n`;
const skill = (name: string, ...lines: string[]) => md(`name: ${name}`, "description: Helps", ...lines);
const agent = (...lines: string[]) => ({ "agent/a.md": md(...lines) });

/** Files of a project's `.opencode`, then each finding. */
const FAILING: [object, ...string[]][] = [
  [{ "agent/a.md": Buffer.from("\uFEFFBody", "utf16le") }, "agent/a.md:1 error unreadable"],
  [{ "agent/a.md": Buffer.alloc(6 * 2 ** 20, "a") }, "agent/a.md:1 error unreadable"],
  [{ "opencode.json": '{\n  "a": 1\n  "b": 2\n}' }, "opencode.json:3 error invalid-json"],
  [agent("mode: all", "tools:", "\twrite: false"), "agent/a.md:4 error frontmatter"],
  [agent("mode: all", "mode: primary"), "agent/a.md:3 error frontmatter"],
  [agent("description: *Bold*"), "agent/a.md:2 error frontmatter"],
  [{ "agent/a.md": "---\nmode: all\nBody\n" }, "agent/a.md:1 error frontmatter"],
  [{ "agent/a.md": `\n${md("mode: all")}` }, "agent/a.md:1 error frontmatter"],
  [agent("mode: all", "tools: [read, grep]"), "agent/a.md:3 error invalid-value"],
  [agent("color: blue", "mode: helper"), "agent/a.md:2 error invalid-value", "agent/a.md:3 error invalid-value"],
  [agent("color: #ff0000"), "agent/a.md:2 error invalid-value"],
  [agent("description: 2026-01-31"), "agent/a.md:2 error invalid-value"],
  [agent("permission:", "  bash:", "    rm *: never"), "agent/a.md:4 error invalid-value"],
  [agent("permission:", "  webfetch:", '    "*": deny'), "agent/a.md:3 error invalid-value"],
  [{ "command/c.md": md("subtask: yes") }, "command/c.md:2 error invalid-value"],
  [{ "opencode.json": { agent: "a" } }, "opencode.json:2 error invalid-value"],
  [{ "../opencode.json": { agent: { a: { steps: 0 } } } }, "../opencode.json:4 error invalid-value"],
  [{ "opencode.json": { command: { c: { description: "C" } } } }, "opencode.json:3 error invalid-value"],
  [{ "skills/s/SKILL.md": md("name: s", "description: [a]") }, "skills/s/SKILL.md:3 error invalid-value"],
  [{ "skills/s/SKILL.md": md("description: Helps") }, "skills/s/SKILL.md:1 error missing-field"],
  [{ "skills/s/SKILL.md": md("name: s") }, "skills/s/SKILL.md:1 warning missing-field"],
  [agent("mode: subagent", "type: general"), "agent/a.md:3 error leaked-key"],
  [{ "opencode.json": { agent: { a: { __managed_by: "x" } } } }, "opencode.json:4 error leaked-key"],
  [agent("disabled: false"), "agent/a.md:2 warning version-2-key"],
  [agent("disabled: false", "permission: deny"), "agent/a.md:2 error version-2-key"],
  [{ "opencode.json": { agents: { a: { permissions: [] } } } }, "opencode.json:4 warning version-2-key"],
  [agent("permissions:", "  bash: deny"), "agent/a.md:2 error version-2-key"],
  [{ "opencode.json": { agent: { a: { permissions: { bash: "deny" } } } } }, "opencode.json:4 error version-2-key"],
  [{ "opencode.json": { permissions: { bash: "deny" } } }, "opencode.json:2 error version-2-key"],
  [{ "skills/Python_FastAPI/SKILL.md": skill("Python_FastAPI") }, "skills/Python_FastAPI/SKILL.md:1 error name-format"],
  [{ "skill/a--b/SKILL.md": skill("a--b") }, "skill/a--b/SKILL.md:1 error name-format"],
  [{ "agents/café.md": "Body" }, "agents/café.md:1 error name-format"],
  [{ "skills/s/SKILL.md": skill("other") }, "skills/s/SKILL.md:2 error name-mismatch"],
  [agent("name: other"), "agent/a.md:2 warning name-mismatch"],
  [
    { "subagents/a.md": md("mode: all") },
    "subagents/a.md:1 error ignored-path",
    "subagents/a.md:2 error subagent-mode",
  ],
  [{ ...agent("mode: subagent"), "opencode.json": { default_agent: "a" } }, "opencode.json:2 error subagent-mode"],
  [{ "config.json": { agent: "build" } }, "config.json:1 error ignored-path"],
  [{ "skills/s/skill.md": skill("s") }, "skills/s/skill.md:1 error ignored-path"],
  [{ "Agents/a.md": "Body" }, "Agents/a.md:1 error ignored-path"],
  [{ ".opencode/agent/a.md": "Body" }, ".opencode:1 error ignored-path"],
  [{ "skills/s.md": skill("s") }, "skills/s.md:1 warning ignored-path"],
  [{ "agent/a.yaml": "mode: all" }, "agent/a.yaml:1 warning ignored-path"],
  [{ "plugins/p.mjs": "" }, "plugins/p.mjs:1 warning ignored-path"],
  [{ "opencode.json": { default_agent: "gone" } }, "opencode.json:2 error dangling-agent"],
  [{ "opencode.json": { default_agent: "gone", plugin: ["p"] } }, "opencode.json:2 warning dangling-agent"],
  [{ "commands/c.md": md("agent: gone") }, "commands/c.md:2 error dangling-agent"],
  [{ "agent/a.md": 'Call\ntask(subagent_type="gone")' }, "agent/a.md:2 error dangling-agent"],
  [agent("permission:", "  task:", "    gone: allow"), "agent/a.md:4 warning dangling-agent"],
  [{ "agent/a.md": 'Call\nskill(name="gone")' }, "agent/a.md:2 error dangling-skill"],
  [{ "context/c.md": "See\n\n.opencode/context/gone.md" }, "context/c.md:3 error dangling-context"],
  [
    { ...agent("mode: all"), [REGISTRY]: { agents: { a: { dependencies: ["context:gone", "skill:gone"] } } } },
    `${REGISTRY}:4 error dangling-context`,
    `${REGISTRY}:4 error dangling-skill`,
  ],
  [{ "skills/s/SKILL.md": `${skill("s")}[More](references/gone.md)` }, "skills/s/SKILL.md:6 warning dangling-file"],
  [{ "skills/s/SKILL.md": `${skill("s")}Say \`context/a.md\`` }, "skills/s/SKILL.md:6 warning dangling-context"],
  [
    { ...agent("# patchlab-lint-ignore leaked-key", "type: x", "name: b"), "agent/c.md": md("type: x") },
    "agent/a.md:4 warning name-mismatch",
    "agent/c.md:2 error leaked-key",
  ],
  [{ "opencode.jsonc": '{\n  "model": "a/b" // {file:./gone}\n}' }, "opencode.jsonc:2 error dangling-file"],
  [{ "agent/a.md": "{file:./prompt.txt}" }, "agent/a.md:1 warning unexpanded-placeholder"],
  [{ [REGISTRY]: { skills: { gone: {} } } }, `${REGISTRY}:3 error registry`],
  [{ [REGISTRY]: { skills: [] } }, `${REGISTRY}:2 error registry`],
  [{ ...agent("mode: all"), [REGISTRY]: { agents: {} } }, `${REGISTRY}:2 warning registry`],
  [{ ...agent("mode: all"), [REGISTRY]: { subagents: { a: {} } } }, `${REGISTRY}:3 error registry`],
  [{ ...agent("mode: all"), [REGISTRY]: { agents: { a: { id: "b" } } } }, `${REGISTRY}:4 error registry`],
  [
    {
      "skills/s/SKILL.md": skill("s", "metadata:", "  keywords: a, b"),
      [REGISTRY]: { skills: { s: { triggers: ["a"] } } },
    },
    `${REGISTRY}:4 warning registry`,
  ],
  [{ "agent/a.md": "One", "agents/a.md": "Two" }, "agents/a.md:1 error duplicate-name"],
  [
    { "skills/s/SKILL.md": skill("s"), [`${GLOBAL}/skill/s/SKILL.md`]: skill("s") },
    "skills/s/SKILL.md:2 warning shadows-global",
  ],
  [{ "agent/a.md": "Body", [`${GLOBAL}/opencode.json`]: { agent: { a: {} } } }, "agent/a.md:1 warning shadows-global"],
];

const CLEAN: Record<string, object> = {
  "options for the provider": agent("reasoningEffort: high", "options:", "  seed: 1", 'color: "#3776ab"'),
  "a comment straight after a quote": agent('description: "Helps"# mine'),
  "a nested agent": { "agents/team/lead.md": md("mode: primary"), "opencode.json": { default_agent: "team/lead" } },
  "built-in agents, globs and denials": agent(
    "permission:",
    "  task:",
    "    x-*: allow",
    "    gone: deny",
    "    explore: ask",
  ),
  "global and shared items": {
    "agent/a.md": 'skill(name="shared") skill("extra") subagent_type: "far"',
    "opencode.json": { skills: { paths: ["~/extra"] } },
    [`${GLOBAL}/agent/far.md`]: "Body",
    "../../home/.claude/skills/shared/SKILL.md": skill("shared"),
    "../../home/extra/extra/SKILL.md": skill("extra"),
  },
  placeholders: {
    "opencode.jsonc":
      '// {file:./gone}\n{ "agent": { "a": { "steps": {env:STEPS}, "prompt": "{file:~/é.txt} {file:agent/p.yaml}", }, }, }',
    "../../home/é.txt": "",
    "agent/p.yaml": "",
  },
  "what comments silence": {
    "skills/s/SKILL.md": `${skill("s")}<!-- patchlab-lint-ignore dangling-context, dangling-file-->\n(references/a.md) (context/a.md)`,
    "opencode.jsonc": '// patchlab-lint-ignore version-2-key\n{ "permissions": [] }',
  },
  "a skill's own files": {
    "skills/s/SKILL.md": skill("s", "license: MIT"),
    "skills/s/notes.md": "",
    "skills/README.md": "",
  },
};

function findingsIn(user: User, files: object, save = (text: string) => text) {
  const folder = join(user.project, ".opencode");
  const saved = Object.entries(files).map(([path, content]) => [
    path,
    content instanceof Buffer
      ? content
      : save(typeof content === "string" ? content : JSON.stringify(content, null, 2)),
  ]);
  writeFiles(folder, Object.fromEntries(saved));
  return lint({ scope: "project", folder }, user.env).map(
    ({ file, line, severity, rule }) => `${relative(folder, file)}:${line} ${severity} ${rule}`,
  );
}

const onWindows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

test.each(FAILING.map(([files, ...expected]) => [expected, files]))("finds %j", (expected, files) => {
  using user = new User();
  expect(findingsIn(user, files)).toEqual(expected);
  expect(findingsIn(user, files, onWindows)).toEqual(expected);
});

test.each(Object.entries(CLEAN))("accepts %s", (_, files) => {
  using user = new User();
  expect(findingsIn(user, files)).toEqual([]);
  expect(findingsIn(user, files, onWindows)).toEqual([]);
});

test("every rule has a failing example, and a row in the manual", async () => {
  const shown = FAILING.flatMap(([, ...expected]) => expected.map((finding) => finding.split(" ").at(-1)));
  expect(new Set(shown)).toEqual(new Set(RULES));
  const manual = await Bun.file(join(import.meta.dir, "../../../docs/lint.md")).text();
  expect(RULES.filter((rule) => !manual.includes(`| \`${rule}\``))).toEqual([]);
});

test("links are followed, a loop ends, and a dead link is reported", () => {
  using user = new User();
  user.write({ "kept/a.md": md("type: general"), ".opencode/opencode.json": {} });
  symlinkSync("../kept", join(user.project, ".opencode/agent"));
  symlinkSync(".", join(user.project, "kept/loop"));
  symlinkSync("gone", join(user.project, "kept/b.md"));
  expect(findingsIn(user, {})).toEqual(["agent/a.md:2 error leaked-key", "agent/b.md:1 error unreadable"]);
});

test("the global folder reads config.json, and leaves a project's context to the project", () => {
  using user = new User();
  const prompt = `\`.opencode/context/theirs.md\`\n${user.openCodeConfig}/context/gone.md`;
  writeFiles(user.openCodeConfig, { "config.json": { agent: "a" }, "agent/a.md": prompt });
  expect(lint({ scope: "global", folder: user.openCodeConfig }, user.env)).toMatchObject([
    { rule: "dangling-context", line: 2 },
    { rule: "invalid-value", file: join(user.openCodeConfig, "config.json") },
  ]);
});
