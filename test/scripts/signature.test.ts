import { expect, test } from "bun:test";
import { signatureFault } from "../../scripts/release/signature.ts";

const PAGE = 4096;
const words = (order: "LE" | "BE", ...values: number[]) => {
  const bytes = Buffer.alloc(4 * values.length);
  for (const [index, value] of values.entries()) bytes[`writeUInt32${order}`](value, 4 * index);
  return bytes;
};

/** A program of `size` bytes, of which the first `signed` are hashed. */
function program(size: number, signed = size) {
  const code = Buffer.alloc(size, 7);
  words("LE", 0xfeedfacf, 0, 0, 0, 1, 16, 0, 0, 0x1d, 16, size, 0).copy(code);
  const hashes = Array.from({ length: Math.ceil(signed / PAGE) }, (_, page) =>
    Bun.CryptoHasher.hash("sha256", code.subarray(page * PAGE, Math.min(signed, (page + 1) * PAGE))),
  );
  const directory = words("BE", 0xfade0c02, 0, 0, 0, 40, 0, 0, hashes.length, signed, 0x2002000c);
  return Buffer.concat([code, words("BE", 0xfade0cc0, 0, 1, 0, 20), directory, ...hashes]);
}

test("a signature must cover the whole program, and match every page", () => {
  const size = 2 * PAGE + 100;
  expect(signatureFault(program(size))).toBeUndefined();
  expect(signatureFault(program(size).fill(8, size - 1, size))).toBe("page 2 does not match its signature");
  expect(signatureFault(program(size, PAGE))).toBe(`its signature covers ${PAGE} of ${size} bytes`);
  expect(signatureFault(program(size).fill(0, 32, 33))).toBe("it has no signature");
});
