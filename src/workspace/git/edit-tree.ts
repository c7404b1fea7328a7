// Edits a tree by reading and writing only the folders that the edit touches. An index would hold every file, and a
// large repository would pay for them at each edit.

import { converse } from "./converse.ts";
import type { Git } from "./git.ts";
import { foldersAbove, type GitPath, joinRecords, splitRecords } from "./paths.ts";
import { ABSENT, type Entry, indexRecords, SUBMODULE } from "./trees.ts";

const FOLDER = "40000";
const TYPES: Readonly<Record<string, string>> = { [FOLDER]: "tree", [SUBMODULE]: "commit" };

/** What a folder holds, by name. A subfolder that has been read is a map itself. */
type Folder = Map<GitPath, Omit<Entry, "path"> | Folder>;

export async function editTree(git: Git, tree: string, changes: readonly Entry[]): Promise<string> {
  const written = changes.filter(({ mode }) => mode !== ABSENT);
  const [part, vetted] = await Promise.all([
    TreePart.read(
      git,
      tree,
      changes.map(({ path }) => path),
    ),
    // The index passes over the names that git does not allow, such as `.git`.
    written.length > 0 ? withIndexOf(git, written, listIndex) : [],
  ]);
  return part.write([...changes.filter(({ mode }) => mode === ABSENT), ...vetted]);
}

/** Runs `use` with a scratch index that has `entries` alone. */
export function withIndexOf<T>(git: Git, entries: readonly Entry[], use: (indexed: Git) => Promise<T>): Promise<T> {
  return git.withIndex(undefined, async (indexed) => {
    const input = joinRecords(indexRecords(entries));
    if (entries.length > 0) await indexed.text(["update-index", "-z", "--index-info"], { input });
    return use(indexed);
  });
}

export async function listIndex(indexed: Git): Promise<Entry[]> {
  return splitRecords(await indexed.bytes(["ls-files", "-z", "--stage"])).map((record) => {
    const [mode = "", oid = ""] = record.split(" ", 2);
    return { mode, oid, path: record.slice(record.indexOf("\t") + 1) };
  });
}

/** The folders of a tree that lead to some paths. */
export class TreePart {
  private constructor(
    private readonly git: Git,
    private readonly root: Folder,
  ) {}

  static async read(git: Git, tree: string, paths: readonly GitPath[]): Promise<TreePart> {
    const wanted = new Set(paths.flatMap(foldersAbove));
    const root = await converse(git, ["cat-file", "--batch"], (ask) => {
      const readFolder = async (object: string, prefix: GitPath): Promise<Folder> => {
        const answer = ask(`${object}\n`);
        const [oid = "", type, size] = (await answer.line()).split(" ");
        if (type !== "tree") throw new Error(`git lacks the tree ${object}`);
        const folder = parseTree(Buffer.concat(await Array.fromAsync(answer.take(Number(size)))), oid.length / 2);
        await answer.line();
        for (const [name, item] of folder) {
          const isWanted = "mode" in item && item.mode === FOLDER && wanted.has(prefix + name);
          if (isWanted) folder.set(name, await readFolder(item.oid, `${prefix}${name}/`));
        }
        return folder;
      };
      return readFolder(`${tree}^{tree}`, "");
    });
    return new TreePart(git, root);
  }

  /** Those that lie directly in one of its folders. */
  files(folder: Folder = this.root, prefix: GitPath = ""): Entry[] {
    return [...folder].flatMap(([name, item]) => {
      if (item instanceof Map) return this.files(item, `${prefix}${name}/`);
      return item.mode === FOLDER ? [] : { ...item, path: prefix + name };
    });
  }

  /** Makes the changes in their order, and returns the new tree. A file and a folder take each other's place. */
  write(changes: readonly Entry[]): Promise<string> {
    for (const change of changes) applyChange(this.root, change.path.split("/"), change);
    // A partial clone lacks some of the files that its trees name.
    return converse(this.git, ["mktree", "--batch", "-z", "--missing"], (ask) => {
      const writeFolder = async (folder: Folder): Promise<string> => {
        const records: string[] = [];
        for (const [name, item] of folder) {
          const { mode, oid } = item instanceof Map ? { mode: FOLDER, oid: await writeFolder(item) } : item;
          records.push(`${mode} ${TYPES[mode] ?? "blob"} ${oid}\t${name}`);
        }
        return ask(joinRecords([...records, ""])).line();
      };
      return writeFolder(this.root);
    });
  }
}

function applyChange(folder: Folder, [name = "", ...rest]: readonly GitPath[], change: Entry): void {
  const item = folder.get(name);
  if (rest.length === 0) {
    if (change.mode !== ABSENT) folder.set(name, { mode: change.mode, oid: change.oid });
    else if (item && "mode" in item && item.mode !== FOLDER) folder.delete(name);
  } else if (item instanceof Map || change.mode !== ABSENT) {
    const below: Folder = item instanceof Map ? item : new Map();
    applyChange(below, rest, change);
    if (below.size > 0) folder.set(name, below);
    else folder.delete(name);
  }
}

/** Each entry is a mode, a space, a name, a zero byte and the bytes of an id. */
function parseTree(content: Buffer, oidBytes: number): Folder {
  const folder: Folder = new Map();
  for (let at = 0; at < content.length; ) {
    const [space, zero] = [content.indexOf(" ", at), content.indexOf(0, at)];
    const mode = usualMode(Number.parseInt(content.toString("latin1", at, space), 8));
    at = zero + 1 + oidBytes;
    folder.set(content.toString("latin1", space + 1, zero), { mode, oid: content.toString("hex", zero + 1, at) });
  }
  return folder;
}

/** Early versions of git stored more of a file's permissions. */
function usualMode(mode: number): string {
  const kind = mode & 0o170000;
  if (kind !== 0o100000) return kind.toString(8);
  return mode & 0o100 ? "100755" : "100644";
}
