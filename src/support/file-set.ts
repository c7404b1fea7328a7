import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasErrorCode, PatchlabError } from "./errors.ts";
import { isInside, writeAtomically } from "./files.ts";
import { readWhole, requireOrdinary } from "./read-file.ts";

export interface SetFile {
  readonly content: Uint8Array | string;
  readonly isExecutable?: boolean;
}

const MOST_BYTES = 256 * 1024 ** 2;
const MOST_FILES = 50_000;

/** Files held in memory on their way into a container, by relative path. */
export class FileSet extends Map<string, SetFile> {
  /** Host paths that could not be read, such as dangling links. */
  readonly unreadable: string[] = [];
  private bytes = 0;

  /** With `boundary`, a real path, reading anything outside that folder is an error, through links too. */
  constructor(private readonly boundary?: string) {
    super();
  }

  /**
   * Adds a host file, or all that a folder holds, following symlinks. Returns whether it exists.
   * `skip` gets paths relative to the folder.
   */
  async addFromHost(
    hostPath: string,
    path: string,
    skip: (relative: string) => boolean = () => false,
  ): Promise<boolean> {
    const walk = async (relative: string, realFoldersAbove: readonly string[]): Promise<boolean> => {
      const source = join(hostPath, relative);
      try {
        const stats = await stat(source);
        if (this.boundary && !isInside(this.boundary, await realpath(source))) {
          throw new PatchlabError(`${source} is outside ${this.boundary}, whose files may copy only from inside it`);
        }
        if (relative === "") requireOrdinary(source, stats);
        if (stats.isFile()) {
          this.requireRoom(stats.size, hostPath);
          this.set(join(path, relative), {
            content: readWhole(source, MOST_BYTES),
            isExecutable: (stats.mode & 0o100) !== 0,
          });
        } else if (stats.isDirectory()) {
          const real = await realpath(source);
          const names = realFoldersAbove.includes(real) ? [] : await readdir(source);
          const children = names.map((name) => join(relative, name)).filter((child) => !skip(child));
          for (const child of children) await walk(child, [...realFoldersAbove, real]);
        }
        return true;
      } catch (error) {
        if (!hasErrorCode(error, "ENOENT", "ENOTDIR", "ELOOP", "EACCES")) throw error;
        if (relative !== "" || hasErrorCode(error, "ELOOP", "EACCES")) this.unreadable.push(source);
        return false;
      }
    };
    return walk("", []);
  }

  /** Only the user may read what is written. */
  async writeTo(folder: string): Promise<void> {
    for (const [path, { content, isExecutable }] of this) {
      await writeAtomically(join(folder, path), content, isExecutable ? 0o700 : 0o600);
    }
  }

  text(path: string): string | undefined {
    const content = this.get(path)?.content;
    return content instanceof Uint8Array ? new TextDecoder().decode(content) : content;
  }

  private requireRoom(size: number, hostPath: string): void {
    this.bytes += size;
    if (this.bytes <= MOST_BYTES && this.size < MOST_FILES) return;
    throw new PatchlabError(`${hostPath} is too large to copy into a sandbox`, {
      hints: [`The limit is ${MOST_BYTES / 1024 ** 2} MiB in ${MOST_FILES} files`],
    });
  }
}
