import { expect, test } from "bun:test";
import fc from "fast-check";
import { findCredentials, fingerprintsOf } from "../../src/support/fingerprints.ts";
import { credentialsIn, redactorOf, redactStream } from "../../src/workspace/collect/leaks.ts";
import { formatCommit, parseCommit } from "../../src/workspace/git/commits.ts";
import { parseBatch } from "../../src/workspace/git/objects.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const CREDENTIALS = ["key-0123", "key-0123456789", "0123456789-é.*"];
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });
const text = fc
  .array(fc.constantFrom(...CREDENTIALS, "key-", "0123", "456789", "-é.*", "x", "\n", "\0"), { maxLength: 12 })
  .map((parts) => Buffer.from(parts.join("")));

async function* cut(data: Buffer, lengths: number[]) {
  for (let start = 0, turn = 0; start < data.length; turn++) {
    const end = start + lengths[turn % lengths.length];
    yield data.subarray(start, end);
    start = end;
  }
}

const joined = async (pieces: AsyncIterable<Buffer>) => Buffer.concat(await Array.fromAsync(pieces));

test("credentials are found wherever the stream is cut", async () => {
  const fingerprints = fingerprintsOf(CREDENTIALS);
  const property = fc.asyncProperty(text, sizes, async (data, lengths) => {
    expect(await credentialsIn(cut(data, lengths), fingerprints)).toEqual(new Set(findCredentials(data, fingerprints)));
  });
  await fc.assert(property, SEEDED);
});

test("a stream is redacted as the whole text is, and no credential is left", async () => {
  const property = fc.asyncProperty(text, sizes, async (data, lengths) => {
    const redacted = await joined(redactStream(cut(data, lengths), CREDENTIALS));
    expect(redacted.toString("latin1")).toBe(redactorOf(CREDENTIALS)(data.toString("latin1")));
    expect(CREDENTIALS.filter((credential) => redacted.includes(credential))).toEqual([]);
  });
  await fc.assert(property, SEEDED);
});

test("objects come out of a batch whole, and in no larger pieces than went in", async () => {
  const objects = fc.array(fc.tuple(fc.constantFrom("blob", "missing", "dangling"), text), { maxLength: 5 });
  const property = fc.asyncProperty(objects, sizes, async (list, lengths) => {
    const answers = list.map(([kind, data], name) => {
      if (kind === "missing") return `${name} missing\n`;
      return `${kind === "blob" ? "abc blob" : kind} ${data.length}\n${data}\n`;
    });
    const read: [string, Buffer][] = [];
    await parseBatch(cut(Buffer.from(answers.join("")), lengths), Object.keys(list), async (name, stream) => {
      const pieces = await Array.fromAsync(stream);
      expect(pieces.filter(({ length }) => length > Math.max(...lengths))).toEqual([]);
      read.push([name, Buffer.concat(pieces)]);
    });
    expect(read).toEqual(list.flatMap(([kind, data], name) => (kind === "blob" ? [[`${name}`, data]] : [])));
  });
  await fc.assert(property, SEEDED);
});

test("a commit is read as it was written, whatever its message looks like", () => {
  const oid = fc.stringMatching(/^[0-9a-f]{40}$/);
  const commit = fc.record({
    tree: oid,
    parents: fc.array(oid, { maxLength: 3 }),
    headers: fc.constant(["author A <a> 1 +0000", "committer B <b> 2 +0000"]),
    message: fc.array(fc.constantFrom("\n", "parent 1", "author x", "tree ", "\xe9")).map((parts) => parts.join("")),
  });
  fc.assert(
    fc.property(commit, (one) => Bun.deepEquals(parseCommit(formatCommit(one)), { ...one })),
    SEEDED,
  );
});
