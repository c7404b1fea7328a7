import { expect, test } from "bun:test";
import fc from "fast-check";
import { beforeDetachKey } from "../../src/terminal/detach-key.ts";
import { Screen } from "../../src/terminal/screen.ts";

const SIZE = { columns: 20, rows: 6 };
const redrawn = (screen: Screen) => new Promise<string>((resolve) => screen.redraw(resolve));

test.each(["\x1c", "\x1b[27;5;92~", "\x1b[92;5u", "\x1b[92::92;133:1u"])("%j detaches", (key) => {
  expect(beforeDetachKey(`ab${key}cd`)).toBe("ab");
});

test.each(["\\", "\x1b[92;1u", "\x1b[92;5:3u", "\x1b[192;5u", "\x1d"])("%j does not detach", (key) => {
  expect(beforeDetachKey(key)).toBeUndefined();
});

test("a terminal that comes later is shown the same text, and is given the same modes", async () => {
  const codes = ["?1049h", "?25l", "?25h", "?1006h", "?1006l", ">1u", "<u", "31m", "0m", "2J", "3;4H", "K"];
  const piece = fc.oneof(fc.constantFrom("word ", "é", "\r\n", ...codes.map((code) => `\x1b[${code}`)));
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 30 }), async (pieces) => {
      using first = new Screen(SIZE, () => {});
      using later = new Screen(SIZE, () => {});
      first.write(Buffer.from(pieces.join("")));
      const sequences = await redrawn(first);
      later.write(Buffer.from(sequences));
      await redrawn(later);
      expect(later.text.replace(/ +$/gm, "")).toBe(first.text.replace(/ +$/gm, ""));
      for (const [on, off] of [
        ["?25l", "?25h"],
        ["?1006h", "?1006l"],
        [">1u", "<u"],
      ].map((pair) => pair.map((code) => `\x1b[${code}`)))
        expect(sequences.includes(on)).toBe(pieces.lastIndexOf(on) > pieces.lastIndexOf(off));
    }),
    { seed: 17, numRuns: 60 },
  );
});

test.each([..."STLMbIZ"])("a count of two billion for %s is ignored", async (final) => {
  using screen = new Screen(SIZE, () => {});
  screen.write(Buffer.from(`a\x1b[2000000000${final}b`));
  await redrawn(screen);
  expect(screen.text.trim()).toBe("ab");
});
