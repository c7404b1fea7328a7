// Temporary files live in the store, where the next collection finds what a killed one left.

import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Git } from "./git/git.ts";
import { OFFLINE, Repository } from "./repository.ts";

/** Larger files are streamed by git, where it would otherwise hold them in memory. */
const LARGEST_LOADED_FILE = "core.bigFileThreshold=32m";

type Pieces = AsyncIterable<Uint8Array>;

/** A temporary folder with an object store. Nothing in it is trusted, and only `keep` takes objects out of it. */
export class Scratch implements AsyncDisposable {
  /** Sees the repository and its store too, and writes here. */
  readonly git: Git;

  private constructor(
    readonly repository: Repository,
    readonly folder: string,
  ) {
    const env = { GIT_OBJECT_DIRECTORY: join(folder, "objects"), TMPDIR: folder, ...OFFLINE };
    this.git = repository.host.with(env, [LARGEST_LOADED_FILE]);
  }

  /** Clears all earlier ones, so the caller must hold the sandbox's lock. */
  static async open(repository: Repository): Promise<Scratch> {
    await removeFolder(temporaryRoot(repository));
    const folder = await makeTemporaryFolder(repository);
    await new Repository(repository.root, join(folder, "objects")).borrowObjectsFrom(repository.store);
    return new Scratch(repository, folder);
  }

  /** Copies `commits` into the store, which already has those in `known`. */
  async keep(commits: readonly string[], known: readonly string[]): Promise<void> {
    if (commits.every((commit) => known.includes(commit))) return;
    const packs = join(this.repository.store, "pack");
    await mkdir(packs, { recursive: true });
    // git writes the pack here, and moves it there once it is whole.
    const flags = ["--revs", "--quiet", "--delta-base-offset", "--window=0", "--non-empty"];
    await this.git.text(["pack-objects", ...flags, join(packs, "pack")], { input: revisionLines(commits, known) });
  }

  /** Returns the path of a new file here, which can be renamed into the state folder. */
  async writeFile(content: string | Pieces): Promise<string> {
    const path = join(this.folder, crypto.randomUUID());
    await writeFile(path, content, { mode: 0o600 });
    return path;
  }

  /** The same with git's output, as `transform` passes it on. */
  async writeOutput(args: readonly string[], transform = (output: Pieces): Pieces => output): Promise<string> {
    let path = "";
    // Through the index, git would look for attributes that a partial clone may lack.
    const env = { GIT_INDEX_FILE: join(this.folder, "no-index") };
    await this.git.pipe(args, { env }, async (output) => {
      path = await this.writeFile(transform(output));
    });
    return path;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return removeFolder(this.folder);
  }
}

/** Each has a name of its own, since a git that outlived a killed patchlab may still write to an earlier one. */
export async function makeTemporaryFolder(repository: Repository): Promise<string> {
  await mkdir(temporaryRoot(repository), { recursive: true, mode: 0o700 });
  return mkdtemp(`${temporaryRoot(repository)}/`);
}

/** For git's stdin: what `wanted` reach and `known` do not. */
export function revisionLines(wanted: readonly string[], known: readonly string[]): string {
  return [...wanted, ...known.map((revision) => `^${revision}`)].map((line) => `${line}\n`).join("");
}

function temporaryRoot({ store }: Repository): string {
  return join(store, "tmp");
}

function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
