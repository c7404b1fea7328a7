import { appendFile, chmod, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Repository } from "../repository.ts";
import { makeTemporaryFolder } from "../scratch.ts";
import { quotePath, toGitPath } from "./paths.ts";

export interface GitPack extends AsyncDisposable {
  readonly name: string;
  readonly bytes: number;
  /** The pack, then its index. Making the index anew would inflate and hash every object. */
  readonly withIndex: Blob;
}

/** Packs what `revisions` select, from the repository, its store and `otherStore`. */
export async function writePack(
  repository: Repository,
  revisions: readonly string[],
  otherStore?: string,
): Promise<GitPack> {
  // git writes a pack in the store, and cannot move it to another file system.
  const folder = await makeTemporaryFolder(repository);
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  try {
    const onePack = ["-c", "pack.packSizeLimit=0", "-c", "core.fsync=none"];
    // Stored deltas are reused. Searching for new ones costs more than sending the bytes.
    const flags = ["--revs", "--quiet", "--delta-base-offset", "--window=0"];
    const hash = await repository.git.text([...onePack, "pack-objects", ...flags, join(folder, "pack")], {
      input: `${revisions.join("\n")}\n`,
      env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: otherStore && quotePath(toGitPath(otherStore)) },
    });
    const name = `pack-${hash}`;
    const path = join(folder, `${name}.pack`);
    const { size: bytes } = await stat(path);
    await chmod(path, 0o600);
    await appendFile(path, await readFile(join(folder, `${name}.idx`)));
    return { name, bytes, withIndex: Bun.file(path), [Symbol.asyncDispose]: remove };
  } catch (error) {
    await remove();
    throw error;
  }
}
