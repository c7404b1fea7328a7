import { expect, test } from "bun:test";
import { importsOf, replaceImport } from "../../src/adapters/shared/imports.ts";

test.each([
  ["a.ts", 'import a from "a"; export * from "./b"; require("c"); await import("d");', ["a", "./b", "c", "d"]],
  ["a.ts", 'import type { T } from "t"; import "node:fs"; import "path"; import "bun:sqlite";', []],
  ["a.js", '// import "a"\nconst text = `taken from "b"`;', []],
  ["a.cjs", '#!/usr/bin/env node\nif (!require("a")) return;', ["a"]],
  ["a.mts", 'import "a"; const same = <T>(value: T) => value;', ["a"]],
  ["a.tsx", 'import "a"; export const view = <box />;', ["a"]],
  ["a.js", 'import "a"; export const view = <box />;', ["a"]],
  ["a.js", 'import "a"; const = ;', []],
])("the imports of %s: %j", (path, text, expected) => {
  expect(importsOf(path, text)).toEqual(expected);
});

test("an import is replaced, and the same text elsewhere is not", () => {
  const text = `import './a.js'; require("./a.js"); import "./a-js"; log("./a.js");`;
  expect(replaceImport(text, "./a.js", "/$1")).toBe(`import "/$1"; require("/$1"); import "./a-js"; log("./a.js");`);
});
