import { expect, test } from "bun:test";
import { parseBuildCache, releasedRecords } from "../../src/engine/docker/build/cache.ts";
import { addedBytes } from "../../src/engine/docker/sizes.ts";

test("an image's own size is exact on the classic store, and counts both copies on containerd's", () => {
  const below = { name: "base", bytes: 100_000_000 };
  const sizeWith = (listed: Record<string, number>) =>
    addedBytes(new Map(Object.entries(listed)), { Id: "top", Size: 180_600_000 }, below);
  expect(sizeWith({ top: 181e6, "base:latest": 100e6 })).toBe(80_600_000);
  expect(sizeWith({ top: 685e6, "base:latest": 389e6 })).toBe(296e6);
  expect(sizeWith({ top: 3 * 180_600_000 })).toBe(3 * 80_600_000);
});

test("only what our removed images held is released, from the top down", () => {
  const id = (name: string) => name.padEnd(25, "0");
  const records = [
    ["base", "", "pulled from debian"],
    ["script", "base", "COPY script /opt/patchlab/prepare-base.sh"],
    ["tool", "script", "COPY opencode"],
    ["theirs", "base", "RUN make"],
    ["loose", "base", "COPY script /opt/patchlab/prepare-base.sh"],
  ];
  // buildx has printed a record's parent in two ways.
  for (const label of ["Parent:\t\t", "Parents:\n - "]) {
    const listing = (...shared: string[]) =>
      parseBuildCache(
        records
          .map(([name, parent, text]) => {
            const parentLine = parent ? `${label}${id(parent)}\n` : "";
            return `ID:\t\t${id(name)}\n${parentLine}Shared:\t\t${shared.includes(name)}\nSize:\t\t1kB\nDescription:\t${text}\n`;
          })
          .join("\n"),
      );
    const released = releasedRecords(listing("base", "script", "tool", "theirs"), listing());
    expect(released.map((record) => record.id)).toEqual([id("tool"), id("script")]);
  }
});
