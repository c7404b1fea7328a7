import { expect, test } from "bun:test";
import { LONGEST_LINE, outputLines, readLines } from "../../src/support/streams.ts";

const streamOf = (...texts: string[]) =>
  new ReadableStream<Uint8Array>({
    start(controller) {
      for (const text of texts) controller.enqueue(Buffer.from(text));
      controller.close();
    },
  });

test("a line that is too long is cut between words, and says so", async () => {
  const rest = Array(3).fill("x".repeat(LONGEST_LINE));
  expect(await Array.fromAsync(readLines(streamOf("one\nkept sk-", ...rest, "\ntw", "o")))).toEqual([
    "one",
    "kept [the rest of a line of over 2 MiB is left out]",
    "two",
  ]);
});

test("a program's output is read at once, and then only as it is taken", async () => {
  let pulls = 0;
  const stdout = new ReadableStream<Uint8Array>(
    { pull: (out) => (++pulls < 1000 ? out.enqueue(Buffer.from("y\n")) : out.close()) },
    { highWaterMark: 0 },
  );
  const batches = outputLines({ stdout, stderr: streamOf() });
  await Bun.sleep(50);
  expect(pulls).toBeWithin(1, 5);
  expect(await Array.fromAsync(batches)).toHaveLength(999);
});
