import { expect, test } from "bun:test";
import fc from "fast-check";
import { stringify } from "yaml";
import { parseTaskFile, parseTaskList } from "../../src/cli/batch/task-files.ts";
import { isValidName } from "../../src/sandbox/state/names.ts";

const line = fc.string({ unit: "grapheme", maxLength: 90 }).filter((text) => text.trim() === text && text !== "");

test("every line of a list gets a valid name of its own, whatever the order", () => {
  const lines = fc.uniqueArray(fc.oneof(line, fc.constantFrom("a/b", "a b", "deadbeef", "...")), { minLength: 1 });
  fc.assert(
    fc.property(lines, (texts) => {
      const names = parseTaskList("list", texts.join("\n")).map(({ name }) => name);
      expect([names.every(isValidName), new Set(names).size]).toEqual([true, texts.length]);
      expect(parseTaskList("list", texts.toReversed().join("\n")).map(({ name }) => name)).toEqual(names.toReversed());
    }),
    { seed: 19 },
  );
});

test("front matter and the prompt come back as they were written", () => {
  fc.assert(
    fc.property(line, line, (verify, words) => {
      const text = `Do: ${words}\n\n---\nmodel: not/this\n---\nThe end`;
      expect(parseTaskFile("x.md", `---\n${stringify({ verify })}---\n${text}\n`)).toMatchObject({
        settings: { verify },
        text,
      });
      expect(parseTaskFile("x.md", text)).toMatchObject({ name: "x", settings: {}, text });
    }),
    { seed: 19 },
  );
});
