import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { fixLayout } from "../../../src/packs/lint/fix.ts";
import { lint } from "../../../src/packs/lint/index.ts";
import { globalTarget, projectTarget } from "../../../src/packs/target.ts";
import { LEGACY_PACK } from "../../helpers/legacy-pack.ts";
import { treeOf } from "../../helpers/tree.ts";
import { User, writeFiles } from "../../helpers/user.ts";

const fix = (user: User, options = {}) => fixLayout(projectTarget(user.project), { env: user.env, ...options });

test("converts a pack once, backing up each file that it touches", async () => {
  using user = new User();
  user.write(LEGACY_PACK);
  const before = treeOf(user.project);
  const planned = await fix(user, { dryRun: true });
  expect(treeOf(user.project)).toEqual(before);

  const { changes, backups } = await fix(user);
  expect(changes).toEqual(planned.changes);
  expect(lint(projectTarget(user.project), user.env)).toEqual([]);
  const after = treeOf(user.project);
  const touched = Object.entries(before).filter(([path, text]) => text !== null && after[path] !== text);
  const saved = backups.map(({ path, savedAs }) => [relative(user.project, path), user.read(savedAs)]);
  expect(Object.fromEntries(saved)).toEqual(Object.fromEntries(touched));
  expect(Object.keys(after)).not.toContain(".opencode/subagents");
  expect(after[".opencode/agent/old-coder.md"]).not.toContain("permission");
  expect((await fix(user)).changes).toEqual([]);
});

test("keeps comments, the BOM and line ends, and uses the agents/ that is there", async () => {
  using user = new User();
  user.write({
    ".opencode/agents/b.md": "---\ntype: general\nmode: all\n---\ntype: prose\n",
    ".opencode/subagents/a.md":
      "\uFEFF---\r\n# naïve\r\ntype: explore\r\ntools:\r\n  edit: true # why\r\n---\r\nBody\r\n",
  });
  await fix(user);
  expect(user.read(".opencode/agents/b.md")).toBe("---\nmode: all\n---\ntype: prose\n");
  expect(user.read(".opencode/agents/a.md")).toBe(
    "\uFEFF---\r\n# naïve\r\ntools:\r\n  edit: true # why\r\nmode: subagent\r\npermission:\r\n  bash: deny\r\n---\r\nBody\r\n",
  );
});

test("finishes a run that was interrupted between writing and removing", async () => {
  using user = new User();
  user.write(LEGACY_PACK);
  await fix(user);
  const converted = treeOf(user.project);
  const { ".opencode/opencode.json": _, ...notYetRemoved } = LEGACY_PACK;
  user.write(notYetRemoved);
  await fix(user);
  expect(treeOf(user.project)).toEqual(converted);
});

test("keeps a default agent that is already set, and the other settings of a global config.json", async () => {
  using user = new User();
  writeFiles(user.openCodeConfig, {
    "config.json": { agent: "a", model: "a/b" },
    "opencode.json": { default_agent: "plan" },
  });
  await fixLayout(globalTarget(user.env), { env: user.env });
  expect(Object.values(treeOf(user.openCodeConfig)).map((text) => JSON.parse(text))).toEqual(
    expect.arrayContaining([{ model: "a/b" }, { default_agent: "plan" }]),
  );
});

test("says why it leaves clashes, broken files and links alone", async () => {
  using user = new User();
  user.write({
    ".opencode/agent/clash.md": "One\n",
    ".opencode/subagents/clash.md": "Two\n",
    ".opencode/subagents/broken.md": "---\nname: [\n---\n",
    ".opencode/subagents/flow.md": "---\n{ name: flow, type: general }\n---\n",
    "notes/diary.md": "---\ntype: private\n---\n",
  });
  symlinkSync("../../notes", join(user.project, ".opencode/subagents/linked"));
  const { changes, refusals } = await fix(user);
  expect(changes).toEqual([]);
  expect(refusals.map(({ reason }) => reason)).toEqual([
    "it cannot be parsed",
    "agent/clash.md has the same name",
    "its frontmatter does not have one key a line",
    "it is behind a symbolic link",
  ]);
});
