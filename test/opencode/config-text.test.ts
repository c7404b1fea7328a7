import { expect, test } from "bun:test";
import fc from "fast-check";
import { editConfig, parseConfig } from "../../src/opencode/config-text.ts";
import { jsoncText, KEYS } from "../helpers/jsonc.ts";

const parse = (text) => parseConfig({ path: "c.json", text });
const edit = (text, ...edits) => editConfig({ path: "c.json", text }, edits);
const set = (path, value) => ({ path: path.split("."), value });
const remove = (path) => set(path, undefined);

test("reads a BOM, comments, trailing commas, unquoted placeholders and an empty file", () => {
  expect(parse('\uFEFF// é\r\n{"a": [1,], /* b */ "port": {env:PORT}, "key": "{env:KEY}",}')).toEqual({
    a: [1],
    port: "env:PORT",
    key: "{env:KEY}",
  });
  expect(parse("// nothing yet\n")).toEqual({});
});

test("errors name the file, the line and the column", () => {
  expect(() => parse('\uFEFF{\r\n  "a": 1\r\n  "b": 2\r\n}')).toThrow("c.json:3:3: comma expected");
  expect(() => parse("[]")).toThrow("c.json:1:1: the config must be an object");
  expect(() => edit('{"agent": []}', set("agent.a", 1))).toThrow('c.json:1:11: "agent" must be an object');
});

test.each([
  ['{\n  "a": 1 // one\n}', set("b", 2), '{\n  "a": 1, // one\n  "b": 2\n}'],
  ['{\r\n\t"a": 1,\r\n}', set("b.c", 2), '{\r\n\t"a": 1,\r\n\t"b": {\r\n\t\t"c": 2\r\n\t},\r\n}'],
  ['{ "a": 1 }', set("b", [2]), '{ "a": 1, "b": [2] }'],
  ["// mine", set("a", 1), '// mine\n{\n  "a": 1\n}\n'],
  ['{"a": 1, "a": 2}', set("a", 3), '{"a": 1, "a": 3}'],
  ['{"a": [ 1 /* kept */ ]}', set("a", [1]), '{"a": [ 1 /* kept */ ]}'],
  ['{\n  "a": 1, // one\n  // two\n  "b": 2\n}', remove("b"), '{\n  "a": 1 // one\n  // two\n}'],
  ['{ // c\n  "a": 1, "b": 2\n}', remove("a"), '{ // c\n  "b": 2\n}'],
  ['{"a": 1,}', remove("a"), "{}"],
  ['{"a": 1, "b": 2, "a": 3}', remove("a"), '{ "b": 2}'],
  ['{"a": null}', remove("a.b.c"), '{"a": null}'],
  ['{"a": /* c */ 1, "b": 2}', { path: ["a"], renameTo: "z" }, '{"z": /* c */ 1, "b": 2}'],
])("edits %j", (before, change, after) => {
  expect(edit(before, change)).toBe(after);
});

test("any batch of edits gives the value that it describes", () => {
  const changes = fc.dictionary(fc.constantFrom(...KEYS), fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined }));
  const property = fc.property(jsoncText(), changes, (text, values) => {
    const edited = edit(text, ...Object.entries(values).map(([key, value]) => ({ path: [key], value })));
    expect(parse(edited)).toEqual(JSON.parse(JSON.stringify({ ...parse(text), ...values })));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("adding keys and removing them restores every byte", () => {
  const property = fc.property(jsoncText(), fc.jsonValue({ maxDepth: 2 }), (text, value) => {
    const added = edit(text, set("new", value), set("newer.inner", value));
    expect(edit(added, remove("new"), remove("newer"))).toBe(text);
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});
