import { expect, test } from "bun:test";
import fc from "fast-check";
import { groupLines } from "../../src/support/cut.ts";

test("grouped lines add up to the text, and a piece is too long only if it is one line", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "é", "\r", "\n"), maxLength: 60, size: "max" });
  const property = fc.property(texts, fc.integer({ min: 1, max: 12 }), (text, length) => {
    const pieces = [...groupLines(text, length)];
    expect(pieces.join("")).toBe(text);
    for (const piece of pieces.slice(0, -1)) expect(piece).toEndWith("\n");
    for (const piece of pieces.filter((one) => one.length > length)) expect(piece.slice(0, -1)).not.toContain("\n");
  });
  fc.assert(property, { seed: 1 });
});
