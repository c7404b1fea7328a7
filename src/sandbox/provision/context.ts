// Files that the user hands to the agent beside the repository. They go to `~/context`, never onto the branch.
import { existsSync, statSync } from "node:fs";
import { basename, posix, resolve } from "node:path";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import { FileSet } from "../../support/file-set.ts";
import { requireOrdinary } from "../../support/read-file.ts";
import type { Sandbox } from "../state/sandbox.ts";

/** Host paths, by their name in `~/context`. */
export type ContextFiles = Readonly<Record<string, string>>;

export function nameContextFiles(hostPaths: readonly string[]): ContextFiles {
  const byName = Map.groupBy(new Set(hostPaths.map((path) => resolve(path))), (path) => basename(path));
  const entries = [...byName].map(([name, [path = "", twin]]) => {
    if (twin) throw new UsageError(`${path} and ${twin} would both become ~/context/${name}`, "Rename one of them");
    if (!existsSync(path)) throw unreadable(path);
    requireOrdinary(path, statSync(path));
    return [name, path];
  });
  return Object.fromEntries(entries);
}

export async function readContextFiles(context: ContextFiles): Promise<FileSet> {
  const files = new FileSet();
  for (const [name, path] of Object.entries(context))
    if (!(await files.addFromHost(path, name))) throw unreadable(path);
  return files;
}

export function contextPath({ record }: Sandbox, hostPath: string): string {
  return posix.join(record.home, "context", basename(resolve(hostPath)));
}

function unreadable(path: string): Error {
  return new PatchlabError(`Cannot read ${path}`);
}
