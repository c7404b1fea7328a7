// Finds staged credentials in git objects of any size, and takes them out.

import { rm } from "node:fs/promises";
import { type Fingerprint, findCredentials, REDACTED } from "../../support/fingerprints.ts";
import type { Git } from "../git/git.ts";
import { streamObjects } from "../git/objects.ts";
import { toGitPath } from "../git/paths.ts";
import { revisionLines, type Scratch } from "../scratch.ts";

export interface Leaks {
  readonly credentials: readonly string[];
  /** The blobs, trees and commits that hold one. */
  readonly objects: ReadonlySet<string>;
}

export interface LeakSearch {
  readonly tip: string;
  /** Commits whose history needs no search. */
  readonly clean: readonly string[];
  /** A key that the user's own files already hold is no news to the branch. */
  readonly usersCommit: string;
  readonly fingerprints: readonly Fingerprint[];
}

export async function findLeaks(git: Git, { tip, clean, usersCommit, fingerprints }: LeakSearch): Promise<Leaks> {
  const holders = new Map<string, string[]>();
  const list = ["rev-list", "--objects", "--no-object-names", "--stdin"];
  const oids = fingerprints.length > 0 ? await git.lines(list, { input: revisionLines([tip], clean) }) : [];
  await streamObjects(git, oids, async (oid, pieces) => {
    for (const credential of await credentialsIn(pieces, fingerprints))
      holders.set(credential, [...(holders.get(credential) ?? []), oid]);
  });
  for (const credential of holders.keys()) {
    const search = ["grep", "--quiet", "--fixed-strings", "-f", "-", usersCommit];
    if (await git.succeeds(search, { input: credential })) holders.delete(credential);
  }
  return { credentials: [...holders.keys()], objects: new Set([...holders.values()].flat()) };
}

export async function credentialsIn(
  pieces: AsyncIterable<Buffer>,
  fingerprints: readonly Fingerprint[],
): Promise<Set<string>> {
  const longest = Math.max(...fingerprints.map(({ length }) => length));
  const found = new Set<string>();
  let tail: Buffer = Buffer.alloc(0);
  for await (const piece of pieces) {
    const seam = Buffer.concat([tail, piece.subarray(0, longest)]);
    for (const part of [seam, piece])
      for (const credential of findCredentials(part, fingerprints)) found.add(credential);
    tail = (piece.length > longest ? piece : seam).subarray(-longest);
  }
  return found;
}

/** Returns the id of the blob without the credentials. */
export async function redactBlob(scratch: Scratch, oid: string, credentials: readonly string[]): Promise<string> {
  const path = await scratch.writeOutput(["cat-file", "blob", oid], (pieces) => redactStream(pieces, credentials));
  const redacted = await scratch.git.text(["hash-object", "-w", "--no-filters", "--", path]);
  await rm(path);
  return redacted;
}

export async function* redactStream(
  pieces: AsyncIterable<Uint8Array>,
  credentials: readonly string[],
): AsyncIterable<Buffer> {
  const needles = longestFirst(credentials).map((credential) => Buffer.from(credential, "latin1"));
  let rest: Buffer = Buffer.alloc(0);
  /** Holds back the last bytes, which may be the start of a credential. */
  function* release(heldBack: number): Iterable<Buffer> {
    while (rest.length > heldBack) {
      const [first] = needles
        .map((needle) => ({ at: rest.indexOf(needle), length: needle.length }))
        .filter(({ at }) => at !== -1 && at < rest.length - heldBack)
        .sort((a, b) => a.at - b.at);
      const end = first?.at ?? rest.length - heldBack;
      yield rest.subarray(0, end);
      if (first) yield Buffer.from(REDACTED);
      rest = rest.subarray(end + (first?.length ?? 0));
    }
  }
  for await (const piece of pieces) {
    rest = Buffer.concat([rest, piece]);
    yield* release(needles[0]?.length ?? 0);
  }
  yield* release(0);
}

/** For text with one character for each byte. */
export function redactorOf(credentials: readonly string[]): (text: string) => string {
  if (credentials.length === 0) return (text) => text;
  const pattern = new RegExp(longestFirst(credentials).map(RegExp.escape).join("|"), "g");
  return (text) => text.replace(pattern, REDACTED);
}

/** One credential may be a part of another. */
function longestFirst(credentials: readonly string[]): string[] {
  return credentials.map(toGitPath).sort((a, b) => b.length - a.length);
}
