// `--workdir`: the agent starts in one folder, and has the whole repository around it.

import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { Folder } from "../../project/folder.ts";
import type { Project } from "../../project/projects.ts";
import { UsageError } from "../../support/errors.ts";
import { isInside, unlessMissing } from "../../support/files.ts";
import { displayCommand } from "../../support/text.ts";
import type { Source } from "../../workspace/repository.ts";
import { isInSources } from "../../workspace/scope.ts";
import type { RepositoryProjects } from "./projects.ts";

export type Workdir = Pick<Source, "root" | "folder">;

/** `given` starts at the current folder, or else at the first source. */
export async function findWorkdir(given: string, sources: readonly Source[]): Promise<Workdir> {
  const places = sources.map(({ root, folder }) => join(root, folder));
  for (const start of [".", ...places.slice(0, 1)]) {
    const path = await unlessMissing(realpath(resolve(start, given)));
    if (!path || !(await stat(path)).isDirectory()) continue;
    const source = sources.find(({ root, folder }) => isInside(join(root, folder), path));
    if (source) return { root: source.root, folder: relative(source.root, path) };
  }
  throw new UsageError(`--workdir ${given} is not a folder in ${places.join(" or ")}`);
}

/** Notes each source that is a part of a project whose lockfile or manifest stays behind. */
export function suggestWorkdir({ placement: { root, scope }, projects, sources }: RepositoryProjects): void {
  const staysBehind = (path: string): boolean => !isInSources(scope, path) && existsSync(join(root, path));
  const neededFromAbove = ({ language, folder, installs }: Project): string | undefined => {
    if (installs && language.lockfiles.some((name) => folder.has(name))) return undefined;
    const names = [...language.lockfiles, ...language.markers];
    return names.flatMap((name) => folder.lineage.map((one) => one.pathOf(name))).find(staysBehind);
  };
  for (const source of sources) {
    const isRelated = ({ folder }: Project): boolean =>
      isInside(join(root, source.path), join(root, folder.path)) ||
      isInside(join(root, folder.path), join(root, source.path));
    const file = projects.filter(isRelated).map(neededFromAbove).find(Boolean);
    if (!file) continue;
    const flag = displayCommand(["--workdir", relative(".", join(root, source.path)) || "."]);
    const why = `it lies outside ${source.path}, which may not install alone (${flag} copies the whole repository, and starts there)`;
    new Folder(source.tree, "").ignore(file, why);
  }
}
