import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseManifest } from "../src/adapters/manifest/schema.ts";
import { configurationSchema } from "../src/config/configuration.ts";
import { parseProjectSettings } from "../src/config/project-settings.ts";
import { parseYaml } from "../src/support/yaml.ts";
import { NO_EVENTS, TOOLS } from "./helpers/app.ts";

const ROOT = join(import.meta.dir, "..");
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const example = (page, language) => read(page).split(`\`\`\`${language}\n`)[1].split("```")[0];

test("the examples of settings files load", () => {
  expect(parseManifest({ path: "example", text: example("docs/tools.md", "yaml") }).name).toBe("aider");
  expect(parseYaml(configurationSchema(TOOLS), example("docs/configuration.md", "yaml"), "example").network).toBe(
    "locked",
  );
  expect(parseProjectSettings(example("docs/environment.md", "json"), "example", NO_EVENTS).sources).toHaveLength(2);
});

test("every link between pages leads to a file and a heading", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = ["README.md", ...new Bun.Glob("docs/*.md").scanSync(ROOT)].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(20);
  const leadsSomewhere = ({ target, anchor }) =>
    existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(links.filter((link) => !leadsSomewhere(link))).toEqual([]);
});
