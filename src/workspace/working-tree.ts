import { isAttributesFile } from "./git/attributes.ts";
import { listIndex, TreePart, withIndexOf } from "./git/edit-tree.ts";
import type { Git } from "./git/git.ts";
import { type GitPath, joinRecords, splitRecords } from "./git/paths.ts";
import { removalOf } from "./git/trees.ts";

export interface LocalChange {
  readonly path: GitPath;
  readonly kind: "edited" | "added" | "removed" | "untracked" | "nested repository";
}

/** How the working tree differs from HEAD, staged or not, in the given folders or everywhere. */
export async function localChanges(git: Git, folders: readonly string[] = []): Promise<LocalChange[]> {
  const flags = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
  const pathspecs = folders.includes("") ? [] : folders.map((folder) => `:(literal)${folder}`);
  return splitRecords(await git.bytes(["status", ...flags, "--", ...pathspecs])).map((record) => ({
    path: record.slice(3),
    kind: kindOf(record.slice(0, 2), record.slice(3)),
  }));
}

/** The tree of `head` with those changes, built without the user's index. */
export async function treeWith(git: Git, head: string, changes: readonly LocalChange[]): Promise<string> {
  const removed = changes.filter(({ kind }) => kind === "removed");
  const present = changes.filter(({ kind }) => kind !== "removed" && kind !== "nested repository");
  if (removed.length + present.length === 0) return git.treeOf(head);
  const paths = new Set([...removed, ...present].map(({ path }) => path));
  const part = await TreePart.read(git, head, [...paths]);
  // git takes from the index what the disk may not tell: a file's mode, its line ends, and attributes.
  const before = part.files().filter((file) => paths.has(file.path) || isAttributesFile(file));
  const after = await withIndexOf(git, before, async (indexed) => {
    const update = async (flags: string[], batch: readonly LocalChange[]): Promise<void> => {
      const input = joinRecords(batch.map(({ path }) => path));
      if (batch.length > 0) await indexed.text(["update-index", ...flags, "-z", "--stdin"], { input });
    };
    await update(["--force-remove"], removed);
    await update(["--add", "--remove", "--replace"], present);
    return listIndex(indexed);
  });
  return part.write([...before.map(removalOf), ...after]);
}

function kindOf(code: string, path: GitPath): LocalChange["kind"] {
  if (code === "??") return path.endsWith("/") ? "nested repository" : "untracked";
  // In an unresolved conflict, a D may be the other side's.
  if (code.includes("D") && !code.includes("U")) return "removed";
  return /^(A[ MT]| A|UA)$/.test(code) ? "added" : "edited";
}
