// Files that the user hands to the agent beside the repository. They go to `~/context`, never onto the branch.
import { basename, posix, resolve } from "node:path";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import { FileSet } from "../../support/file-set.ts";
import type { Sandbox } from "../state/sandbox.ts";

export async function readContext(hostPaths: readonly string[]): Promise<FileSet> {
  const files = new FileSet();
  for (const [name, paths] of Map.groupBy(new Set(hostPaths.map((path) => resolve(path))), (path) => basename(path))) {
    const [path = "", twin] = paths;
    if (twin) throw new UsageError(`${path} and ${twin} would both become ~/context/${name}`, "Rename one of them");
    if (!(await files.addFromHost(path, name))) throw new PatchlabError(`Cannot read ${path}`);
  }
  return files;
}

export function contextPath({ record }: Sandbox, hostPath: string): string {
  return posix.join(record.home, "context", basename(resolve(hostPath)));
}
