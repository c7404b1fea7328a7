// `--copy`: files that git ignores or that are withheld, brought into the workspace. They never return on the branch.
import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, join, posix, relative, resolve } from "node:path";
import { log } from "../../cli/output/log.ts";
import { PatchlabError } from "../../support/errors.ts";
import { FileSet } from "../../support/file-set.ts";
import { isInside, unlessMissing } from "../../support/files.ts";
import { toText } from "../../workspace/paths.ts";
import { ignoreChangesSoFar } from "../../workspace/transfer.ts";
import type { Entry } from "../../workspace/trees.ts";
import { unpackInto } from "../session/process-group.ts";
import type { Sandbox } from "../state/sandbox.ts";

/** Keeps the files in the store, and marks their paths. `trees` are the files that each repository brings anyway. */
export async function storeCopies(
  sandbox: Sandbox,
  hostPaths: readonly string[],
  trees: readonly (readonly Entry[])[],
): Promise<void> {
  const { repositories, plan, home } = sandbox.record;
  const files = new FileSet();
  for (const given of hostPaths) {
    // The file itself may be a link to somewhere else, and still belongs at its own path.
    const hostPath = join((await unlessMissing(realpath(dirname(resolve(given))))) ?? "", basename(resolve(given)));
    const owner = repositories.find(({ root }) => isInside(root, hostPath));
    const target = owner
      ? posix.join(owner.containerPath, relative(owner.root, hostPath))
      : posix.join(plan.workingFolder, basename(hostPath));
    const isGit = (path: string): boolean => basename(path) === ".git";
    if (isGit(hostPath) || !(await files.addFromHost(resolve(given), posix.relative(home, target), isGit))) {
      throw new PatchlabError(`Cannot copy ${resolve(given)}`, { hints: ["--copy takes an existing file or folder"] });
    }
  }

  for (const [index, record] of repositories.entries()) {
    const prefix = `${posix.relative(home, record.containerPath)}/`;
    const inside = [...files.keys()].filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    const present = new Set(inside.length > 0 ? trees[index]?.map(({ path }) => toText(path)) : []);
    for (const path of inside.filter((candidate) => present.has(candidate))) {
      log.debug(`${path} is in the sandbox anyway`);
      files.delete(prefix + path);
    }
    repositories[index] = { ...record, copies: inside.filter((path) => !present.has(path)) };
  }
  await files.writeTo(sandbox.store.path("copies"));
}

export async function deliverCopies({ store, container, members }: Sandbox): Promise<void> {
  if (!existsSync(store.path("copies"))) return;
  const files = new FileSet();
  await files.addFromHost(store.path("copies"), "");
  await unpackInto(container, files);
  for (const { copy } of members) await ignoreChangesSoFar(copy);
}
