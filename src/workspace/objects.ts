import type { Git } from "./git.ts";

export interface GitObject {
  /** As it was asked for. */
  readonly name: string;
  readonly content: Buffer;
}

/** Reads objects one after another, holding one at a time. Names that resolve to nothing are left out. */
export async function readObjects(
  git: Git,
  names: readonly string[],
  visit: (object: GitObject) => void,
): Promise<void> {
  if (names.length === 0) return;
  const input = names.map((name) => `${name}\n`).join("");
  await git.pipe(["cat-file", "--batch", "--follow-symlinks"], { input }, async (output) => {
    const reader = new ByteReader(output);
    for (const name of names) {
      const header = await reader.line();
      if (header.endsWith(" missing")) continue;
      const fields = header.split(" ");
      const content = (await reader.take(Number(fields.at(-1)) + 1)).subarray(0, -1);
      // A symlink that leads nowhere has a header of two fields.
      if (fields.length === 3) visit({ name, content });
    }
  });
}

/** The text of a commit's files that are at or under `paths` and match `pattern`. */
export async function readFiles(
  git: Git,
  commit: string,
  paths: readonly string[],
  pattern: RegExp,
): Promise<Map<string, string>> {
  const listing = await git.text(["--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", commit, "--", ...paths]);
  const matches = listing.split("\0").filter((path) => pattern.test(path) && !path.includes("\n"));
  const texts = new Map<string, string>();
  await readObjects(
    git,
    matches.map((path) => `${commit}:${path}`),
    ({ name, content }) => {
      texts.set(name.slice(commit.length + 1), new TextDecoder().decode(content));
    },
  );
  return texts;
}

class ByteReader {
  private readonly chunks: AsyncIterator<Uint8Array>;
  private buffered: Buffer = Buffer.alloc(0);

  constructor(stream: ReadableStream<Uint8Array>) {
    this.chunks = stream[Symbol.asyncIterator]();
  }

  async line(): Promise<string> {
    while (!this.buffered.includes("\n")) await this.fill(this.buffered.length + 1);
    return (await this.take(this.buffered.indexOf("\n") + 1)).toString().trimEnd();
  }

  async take(count: number): Promise<Buffer> {
    if (this.buffered.length < count) await this.fill(count);
    const taken = this.buffered.subarray(0, count);
    this.buffered = this.buffered.subarray(count);
    return taken;
  }

  private async fill(count: number): Promise<void> {
    const parts: Uint8Array[] = [this.buffered];
    for (let length = this.buffered.length; length < count; ) {
      const chunk = await this.chunks.next();
      if (chunk.done) throw new Error("git's output ended early");
      parts.push(chunk.value);
      length += chunk.value.length;
    }
    this.buffered = Buffer.concat(parts);
  }
}
