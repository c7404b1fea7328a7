import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { IMAGE_REFERENCE } from "../../src/engine/images.ts";
import { readDevContainer } from "../../src/project/dev-container/read.ts";
import { planImage } from "../../src/project/image-plan.ts";
import { commandLine } from "../../src/project/language.ts";
import { findProjects } from "../../src/project/projects.ts";
import { allows, parseRange } from "../../src/project/ranges.ts";
import { writeFiles } from "../helpers/user.ts";

const SEED = 16;
const minor = fc.integer({ min: 0, max: 15 });

test("Python's ranges allow what their comparisons say, however they are spaced", () => {
  fc.assert(
    fc.property(minor, minor, minor, minor, fc.constantFrom("", " "), (low, high, not, tried, gap) => {
      const range = parseRange(`>=${gap}3.${low},${gap}!=${gap}3.${not}.*${gap},<3.${high}`);
      expect(range && allows(range, `3.${tried}`)).toBe(tried >= low && tried < high && tried !== not);
    }),
    { seed: SEED, numRuns: 500 },
  );
});

test("the words of a command reach the program as they are", () => {
  const word = fc.string({ unit: fc.constantFrom(..."a1 '\"$`\\\n;&|*?~#=!()<>[]{}-é") });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), (words) => {
      const { stdout } = Bun.spawnSync(["sh", "-c", commandLine("printf", "%s\\0", ...words)]);
      expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words);
    }),
    { seed: SEED, numRuns: 60 },
  );
});

test("whatever a pin or a manifest holds, it is read without a crash and gives valid image names", async () => {
  const piece = fc.constantFrom(..."0139.x*-v@/ \n\t\"'$;<>=~^|,#", "lts", "node", "20", "constructor", "__proto__");
  const text = fc.oneof(fc.string({ unit: piece, maxLength: 8 }), fc.jsonValue({ maxDepth: 2 }));
  const root = mkdtempSync(join(tmpdir(), "pins-"));
  const property = fc.asyncProperty(text, async (value) => {
    const [raw, json] = [typeof value === "string" ? value : JSON.stringify(value), JSON.stringify(value)];
    writeFiles(root, {
      ...Object.fromEntries(
        [".nvmrc", ".python-version", ".java-version", "rust-toolchain"].map((name) => [name, raw]),
      ),
      ".tool-versions": `golang ${raw}\nmaven ${raw}\ncomposer ${raw}`,
      "package.json": { engines: { node: value, pnpm: value }, packageManager: `pnpm@${raw}` },
      "composer.json": { require: { php: value } },
      "pyproject.toml": `[project]\nrequires-python = ${json}\n[dependency-groups]\ndev = [{ include-group = ${json} }]`,
      Gemfile: `ruby ${json}`,
      "Cargo.toml": raw,
      "pom.xml": `<project><properties><java.version>${raw}</java.version></properties></project>`,
      ".devcontainer.json": { containerEnv: { [raw]: value }, postCreateCommand: value },
    });
    const { folder, projects } = await findProjects({ root, source: "" }, async (paths) => paths, new Set());
    const { base, parts } = planImage(projects);
    for (const image of [base?.image, ...parts.map((part) => part.image)]) expect(image).toMatch(IMAGE_REFERENCE);
    for (const name of Object.keys(readDevContainer(folder, "/w")?.environment ?? {})) expect(name).toMatch(/^\w+$/);
  });
  await fc.assert(property, { seed: SEED, numRuns: 150 }).finally(() => rmSync(root, { recursive: true }));
});
