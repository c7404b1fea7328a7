import { expect, test } from "bun:test";
import fc from "fast-check";
import { stringify } from "yaml";
import { editFrontmatter, parseFrontmatter } from "../../src/packs/frontmatter.ts";

const RUNS = { seed: 5, numRuns: 200 };
const key = fc.stringMatching(/^k[a-z]{1,4}$/);
const word = fc.stringMatching(/^[a-zé#:"' -]{0,12}$/);
const value = fc.oneof(word, fc.integer(), fc.boolean(), fc.array(word), fc.dictionary(key, word));
const saving = fc.record({ bom: fc.constantFrom("", "\uFEFF"), lineEnd: fc.constantFrom("\n", "\r\n") });
const fileOf = (fields, { bom, lineEnd }) =>
  `${bom}---\n# kept\n${stringify(fields)}---\nBody\n---\nk: 1\n`.replaceAll("\n", lineEnd);

test("fields and their lines are the same however the file was saved", () => {
  const property = fc.property(fc.dictionary(key, value, { minKeys: 1 }), saving, (fields, saved) => {
    const text = fileOf(fields, saved);
    const parsed = parseFrontmatter(text);
    expect(parsed.fields).toEqual(fields);
    for (const name of Object.keys(fields)) expect(text.split("\n")[parsed.lineOf([name]) - 1]).toStartWith(`${name}:`);
  });
  fc.assert(property, RUNS);
});

test("removing a key and appending another changes nothing else", () => {
  const property = fc.property(fc.dictionary(key, value, { minKeys: 2 }), fc.nat(), saving, (fields, pick, saved) => {
    const removed = Object.keys(fields)[pick % Object.keys(fields).length];
    const { [removed]: _, ...rest } = fields;
    const edited = editFrontmatter(fileOf(fields, saved), [removed], ["mode: subagent"]);
    expect(edited).toBe(fileOf({ ...rest, mode: "subagent" }, saved));
  });
  fc.assert(property, RUNS);
});

test("any text gives fields, or a problem on one of its lines", () => {
  const piece = fc.constantFrom(
    "a",
    ": ",
    "\n",
    "  ",
    "\t",
    "- ",
    "&x ",
    "*x",
    "[",
    "{",
    '"',
    "|",
    "<<",
    "!!set ",
    "---",
  );
  const property = fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
    const text = `---\n${pieces.join("")}\n---\n`;
    const parsed = parseFrontmatter(text);
    if ("fields" in parsed) expect(parsed.fields).toBeObject();
    else expect(parsed.line).toBeWithin(1, text.split("\n").length + 1);
  });
  fc.assert(property, RUNS);
});

test("an unquoted colon is guessed at, as OpenCode does, except after a BOM", () => {
  const text = "---\nname: a\ndescription: Use when: asked\n---\n";
  for (const saved of [text, text.replaceAll("\n", "\r\n")]) {
    expect(parseFrontmatter(saved)).toMatchObject({ fields: { description: "Use when: asked" }, guessedLine: 3 });
  }
  expect(parseFrontmatter(`\uFEFF${text}`)).toMatchObject({ line: 3 });
});

test("lines that end in CR alone are a problem, not a file without frontmatter", () => {
  expect(parseFrontmatter("---\rname: a\r---\r").problem).toContain("CR alone");
});

test("editing adds missing frontmatter, and declines a layout that is not by lines", () => {
  expect(editFrontmatter("Body\n", ["type"], ["mode: subagent"])).toBe("---\nmode: subagent\n---\nBody\n");
  expect(editFrontmatter("---\n{ name: a, type: general }\n---\n", ["type"], [])).toBeUndefined();
});
