import type { Repository } from "../repository.ts";
import { ByteReader } from "./byte-reader.ts";
import type { Git } from "./git.ts";

export interface GitObject {
  /** As it was asked for. */
  readonly name: string;
  readonly content: Buffer;
}

export type ObjectVisitor = (name: string, pieces: AsyncIterable<Buffer>) => Promise<void>;

/** Reads objects one after another, holding one at a time. Names that resolve to nothing are left out. */
export async function readObjects(
  git: Git,
  names: readonly string[],
  visit: (object: GitObject) => void,
): Promise<void> {
  await streamObjects(git, names, async (name, pieces) => {
    visit({ name, content: Buffer.concat(await Array.fromAsync(pieces)) });
  });
}

/** The same for objects of any size. `visit` must read all the pieces. */
export async function streamObjects(git: Git, names: readonly string[], visit: ObjectVisitor): Promise<void> {
  if (names.length === 0) return;
  const input = names.map((name) => `${name}\n`).join("");
  await git.pipe(["cat-file", "--batch", "--buffer", "--follow-symlinks"], { input }, (output) =>
    parseBatch(output, names, visit),
  );
}

/** What a partial clone has not downloaded of these commits' or trees' files. Asking in any other way would fetch it. */
export async function missingObjects(repository: Repository, roots: readonly string[]): Promise<Set<string>> {
  if (!(await repository.isPartialClone())) return new Set();
  const list = ["rev-list", "--objects", "--no-object-names", "--missing=print", "--no-walk", "--stdin"];
  const lines = await repository.git.lines(list, { input: `${roots.join("\n")}\n` });
  return new Set(lines.filter((line) => line.startsWith("?")).map((line) => line.slice(1)));
}

/** Reads the output of `git cat-file --batch`. */
export async function parseBatch(
  output: AsyncIterable<Uint8Array>,
  names: readonly string[],
  visit: ObjectVisitor,
): Promise<void> {
  const reader = new ByteReader(output);
  for (const name of names) {
    const header = await reader.line();
    if (header.endsWith(" missing")) continue;
    const fields = header.split(" ");
    const pieces = reader.take(Number(fields.at(-1)));
    // A symlink that leads nowhere has a header of two fields.
    await (fields.length === 3 ? visit(name, pieces) : Array.fromAsync(pieces));
    await reader.line();
  }
}

/** The text of a commit's files that are at or under `paths` and match `pattern`. */
export async function readFiles(
  git: Git,
  commit: string,
  paths: readonly string[],
  pattern: RegExp,
  admits: (path: string, bytes: number) => boolean = () => true,
): Promise<Map<string, string>> {
  const listing = await git.text(["--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", commit, "--", ...paths]);
  const matches = listing.split("\0").filter((path) => pattern.test(path) && !path.includes("\n"));
  const texts = new Map<string, string>();
  if (matches.length === 0) return texts;
  const input = matches.map((path) => `${commit}:${path}\n`).join("");
  const answers = await git.text(["cat-file", "--batch-check=size %(objectsize)", "--follow-symlinks"], { input });
  // A link that leads nowhere has an answer of two lines.
  const sizes = [...answers.matchAll(/^(?:size (\d+)|(?:symlink|dangling|loop|notdir) \d+\n.*|.* missing)$/gm)];
  await readObjects(
    git,
    matches.filter((path, index) => admits(path, Number(sizes[index]?.[1] ?? 0))).map((path) => `${commit}:${path}`),
    ({ name, content }) => {
      texts.set(name.slice(commit.length + 1), new TextDecoder().decode(content));
    },
  );
  return texts;
}
