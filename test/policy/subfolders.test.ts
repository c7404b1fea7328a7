import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";
import { previewBy, titlesIn } from "../helpers/preview.ts";

const WORKSPACE = {
  "package.json": '{ "workspaces": ["packages/*"] }',
  "package-lock.json": "{}",
  "packages/api/package.json": "{}",
  "packages/api/src/index.js": "",
  "packages/lib/package.json": "{}",
  "examples/demo/package.json": "{}",
  "examples/demo/package-lock.json": "{}",
};
const SHELL = ["--tool=shell", "--no-install"];

test("a folder gets the rules above it with what they name, and cannot change them", async () => {
  await using user = await LocalUser.start(undefined, {
    ".gitignore": "ignored.md\n",
    "AGENTS.md": "Committed",
    "opencode.jsonc": `// Ours\n{ "instructions": ["rules/*.md", "../out", "/etc/x"], "username": "{file:./name.txt}" }`,
    ".opencode/agents/review.md": "",
    ".opencode/.env": "HIDDEN",
    "rules/style.md": "",
    "rules/other.txt": "HIDDEN",
    "name.txt": "",
    "docs/claude.md": "",
    "[p]/api/src/a": "",
    "[p]/lib/AGENTS.md": "HIDDEN",
  });
  symlinkSync("../docs/claude.md", join(user.project, "[p]/CLAUDE.md"));
  user.write({ "AGENTS.md": "Edited\n", "rules/ignored.md": "HIDDEN" });
  const script = `echo 1 >src/a; cd ../..; git ls-files | xargs; cat AGENTS.md; echo {} >opencode.jsonc
    git cat-file --batch-all-objects --batch | grep -ac HIDDEN; true`;
  const { stdout, stderr, report } = await user.createWithReport("[p]/api", ...SHELL, "--include=src", "-p", script);
  expect(stdout).toBe(
    ".opencode/agents/review.md AGENTS.md [p]/CLAUDE.md [p]/api/src/a docs/claude.md name.txt opencode.jsonc rules/style.md\nEdited\n0\n",
  );
  expect(stderr).toContain("rules come along from above: .opencode/agents/review.md, AGENTS.md");
  expect(await user.git("diff", "--name-only", "HEAD", `patchlab/${report.id}`)).toBe(
    "AGENTS.md\n[p]/CLAUDE.md\n[p]/api/src/a",
  );

  const excluded = await user.create("[p]/api", ...SHELL, "--exclude=*.md", "-p", "git ls-files :/*.md");
  expect([excluded.exitCode, excluded.stdout]).toEqual([0, ""]);
  expect((await user.create("[p]/api", ...SHELL, "--include=none", "-p", "true")).stderr).toContain("No file would");
});

test("--workdir copies the whole repository and starts there, from anywhere in it", async () => {
  await using user = await LocalUser.start(undefined, WORKSPACE);
  const script = "git rev-parse --show-prefix; echo 1 >../lib/new; rm -r ../api";
  const cwd = join(user.project, "packages/api");
  const { stdout, stderr } = await user.run(user.createCommand(...SHELL, "--workdir=.", "-p", script), { cwd });
  expect(stdout, stderr).toBe("packages/api/\n");
  expect(await user.succeed("diff", "--stat")).toContain("packages/lib/new");

  const fromOutside = user.createCommand(user.project, ...SHELL, "--workdir=packages/lib", "-p", "basename $PWD");
  expect(await user.must(fromOutside, { cwd: user.home })).toBe("lib");
});

test("--workdir refuses a folder that the sandbox would not have", async () => {
  await using user = await LocalUser.start(undefined, WORKSPACE);
  const problem = async (...args: string[]) => (await user.create(...SHELL, "--no-interactive", ...args)).stderr;
  expect(await problem("--workdir=nowhere")).toContain("nowhere is not a folder");
  expect(await problem("packages/api", "--workdir=packages/lib")).toContain("is not a folder in");
  expect(await problem("--workdir=examples", "--exclude=examples")).toContain("No file of examples");
  expect(user.containers()).toEqual([]);
});

test("set-up runs where the lockfile is, and --workdir is suggested where a folder lacks it", async () => {
  await using user = await LocalUser.start(undefined, WORKSPACE);
  const [member, example, alone, sources, independent] = await Promise.all(
    ["--workdir=packages/api", "--workdir=examples/demo", "packages/api", "packages/api/src", "examples/demo"].map(
      (argument) => previewBy(user, argument),
    ),
  );
  expect(member).toMatchObject({
    setup: [{ title: "npm ci", folder: expect.stringMatching(/workspace$/) }],
    ignored: [],
  });
  expect(example && titlesIn(example)).toEqual(["npm ci", "npm ci (in examples/demo)"]);
  expect(alone?.ignored).toEqual([expect.stringMatching(/^package-lock.json: .*\(--workdir packages\/api copies/)]);
  expect(sources?.ignored).toEqual([expect.stringContaining("--workdir packages/api/src")]);
  expect(independent?.ignored).toEqual([]);
});
