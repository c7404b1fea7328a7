import { expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { findPack, PACK_NAMES } from "../../src/packs/catalogue.ts";
import { parseFrontmatter } from "../../src/packs/frontmatter.ts";
import { lint } from "../../src/packs/lint/index.ts";
import { stagePack } from "../../src/packs/staged.ts";
import { User, writeFiles } from "../helpers/user.ts";

test.each(PACK_NAMES)("the %s pack is whole, lints clean and has short skills", (name) => {
  using user = new User();
  const { files, defaultAgent } = stagePack(name, user.openCodeConfig);
  writeFiles(user.openCodeConfig, { ...files, "opencode.json": { default_agent: defaultAgent } });
  expect(lint({ scope: "global", folder: user.openCodeConfig }, user.env)).toEqual([]);
  expect(Object.values(files).join()).not.toMatch(/\{\{[\w-]+\}\}/);
  for (const skill of findPack(name).items.filter(({ kind }) => kind === "skill")) {
    expect(skill.keywords).not.toBeEmpty();
    expect(files[skill.path].length).toBeLessThan(5000);
  }
});

test.each(PACK_NAMES)(
  "every reference page and page of docs in the %s pack is linked, and every link leads to one",
  (name) => {
    const { templates } = findPack(name);
    const linked = Object.entries(templates).flatMap(([path, text]) =>
      [...text.matchAll(/`(references\/\S+\.md)`|\]\((\S+\.md)\)/g)].map(([, a, b]) => join(dirname(path), a ?? b)),
    );
    const pages = Object.keys(templates).filter((path) => /^docs\/|\/references\//.test(path));
    expect(new Set([...linked, `docs/${name}-pack.md`])).toEqual(new Set(pages));
  },
);

test("a skill's keywords reach the expert's table and the registry", () => {
  const { files } = stagePack("python", "/config");
  const registry = JSON.parse(files["config/agent-metadata.json"]);
  expect(files["agent/python-expert.md"]).toContain("| `python-backend` | sqlalchemy, alembic, database, databases,");
  expect(registry.skills["python-backend"].triggers.slice(0, 3)).toEqual(["sqlalchemy", "alembic", "database"]);
  expect(registry.subagents["python-tester"].dependencies).toEqual([
    "skill:python-testing-deep",
    "skill:python-testing-general",
    "context:python-standards",
  ]);
});

test("a folder with quotes, a dollar sign and accents survives in prompts and permissions", () => {
  const folder = '/home/zoë "$&"/a\\b';
  const coder = stagePack("python", folder).files["agent/python-coder.md"];
  expect(coder).toContain(`\`${folder}/context/python/standards.md\``);
  expect(parseFrontmatter(coder).fields.permission).toEqual({
    external_directory: { [`${folder}/context/*`]: "allow" },
  });
});

test("an unknown pack is refused with the list of packs", () => {
  expect(() => stagePack("constructor", "/config")).toThrow(
    expect.objectContaining({ message: "Unknown pack constructor", hints: ["The packs are: python"] }),
  );
});
