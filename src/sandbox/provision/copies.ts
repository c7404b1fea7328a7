// `--copy`: files that git ignores or that are withheld, brought into the workspace. They never return on the branch.

import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, join, posix, relative } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { FileSet } from "../../support/file-set.ts";
import { isInside, unlessMissing } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import { displayCommand, nameList } from "../../support/text.ts";
import { toText } from "../../workspace/git/paths.ts";
import type { Snapshot } from "../../workspace/snapshot/snapshot.ts";
import { ignoreChangesSoFar } from "../../workspace/transfer.ts";
import type { RepositoryRecord, SandboxRecord } from "../state/record.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { unpackInto } from "./deliver.ts";

interface Copies {
  /** By path from the container's home. */
  readonly files: FileSet;
  /** Where each host path goes that is in no repository. */
  readonly fromOutside: ReadonlyMap<string, string>;
}

/** Stores the files, and returns the repositories' records with their paths. */
export async function storeCopies(
  sandbox: Sandbox,
  hostPaths: readonly string[],
  snapshots: readonly Snapshot[],
): Promise<RepositoryRecord[]> {
  const { repositories, home } = sandbox.record;
  const { files, fromOutside } = await readCopies(sandbox.record, hostPaths);
  const records = repositories.map((record, index) => {
    const prefix = `${posix.relative(home, record.containerPath)}/`;
    const inside = [...files.keys()].filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    const present = new Set(inside.length > 0 ? snapshots[index]?.files.map(({ path }) => toText(path)) : []);
    const taken = inside.filter((path) => present.has(path));
    for (const path of taken) files.delete(prefix + path);
    for (const [given, target] of fromOutside) {
      const lost = taken.filter((path) => isInside(target, posix.join(record.containerPath, path)));
      if (lost.length > 0) warnOfClash(sandbox.events, given, lost);
    }
    return { ...record, copies: inside.filter((path) => !present.has(path)) };
  });
  await files.writeTo(sandbox.store.path("copies"));
  return records;
}

export async function deliverCopies({ store, container, repositories }: Sandbox): Promise<void> {
  if (!existsSync(store.path("copies"))) return;
  const files = new FileSet();
  await files.addFromHost(store.path("copies"), "");
  await unpackInto(container, files);
  for (const { inside } of repositories) await ignoreChangesSoFar(inside);
}

/** The repository's own file stays, or the copy would come back as the agent's edit of it. */
function warnOfClash(events: Events, given: string, paths: readonly string[]): void {
  const forSetup = isInside(homeFolder(), given)
    ? `${displayCommand(["--setup-secret", given])} gives it to set-up, and `
    : "";
  events.warn(
    `Not copied from ${given}, as the repository has its own: ${nameList(paths)}`,
    `${forSetup}--context lets the agent read it`,
  );
}

export async function readCopies(
  { repositories, plan, home }: SandboxRecord,
  hostPaths: readonly string[],
): Promise<Copies> {
  const files = new FileSet();
  const fromOutside = new Map<string, string>();
  const isGit = (path: string): boolean => basename(path) === ".git";
  for (const given of hostPaths) {
    // The file itself may be a link to somewhere else, and still belongs at its own path.
    const hostPath = join((await unlessMissing(realpath(dirname(given)))) ?? "", basename(given));
    const owner = repositories.find(({ root }) => isInside(root, hostPath));
    const target = owner
      ? posix.join(owner.containerPath, relative(owner.root, hostPath))
      : posix.join(plan.workingFolder, basename(hostPath));
    if (!owner) fromOutside.set(given, target);
    if (isGit(hostPath) || !(await files.addFromHost(given, posix.relative(home, target), isGit)))
      throw new PatchlabError(`Cannot copy ${given}`, { hints: ["--copy takes an existing file or folder"] });
  }
  return { files, fromOutside };
}
