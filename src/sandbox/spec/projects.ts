// The projects among the files that a sandbox gets.

import type { Folder } from "../../project/folder.ts";
import { findProjects, type KeepCopied, type Project, type SourceProjects } from "../../project/projects.ts";
import { Git } from "../../workspace/git/git.ts";
import { joinRecords, splitRecords, toGitPath } from "../../workspace/git/paths.ts";
import type { Source } from "../../workspace/repository.ts";
import { judgeBy } from "../../workspace/scope.ts";
import type { Placement } from "../state/plan.ts";

export interface RepositoryProjects extends Omit<SourceProjects, "folder"> {
  readonly placement: Placement;
  readonly sources: readonly Folder[];
}

export async function readProjects(
  placements: readonly Placement[],
  ignored: Set<string>,
  workdir?: Pick<Source, "root" | "folder">,
): Promise<RepositoryProjects[]> {
  const repositories: RepositoryProjects[] = [];
  for (const placement of placements) {
    const { root, scope } = placement;
    const found = await Promise.all(
      scope.sources.map((source) => findProjects({ root, source }, copiedBy(placement), ignored)),
    );
    // One source may lie in another.
    const all = found.flatMap(({ projects }) => projects);
    if (workdir?.root === root) all.push(...(await ownProjectsOf(workdir.folder, placement, all, ignored)));
    const projects = new Map(all.map((project) => [`${project.language.name} ${project.folder.path}`, project]));
    repositories.push({
      placement,
      sources: found.map(({ folder }) => folder),
      projects: [...projects.values()],
      otherManifests: found.flatMap(({ otherManifests }) => otherManifests),
    });
  }
  return repositories;
}

/** The search from the root passes over deep folders and examples, and the agent may start in one. */
async function ownProjectsOf(
  source: string,
  placement: Placement,
  found: readonly Project[],
  ignored: Set<string>,
): Promise<Project[]> {
  const { projects } = await findProjects({ root: placement.root, source }, copiedBy(placement), ignored);
  const isInstalledAbove = ({ language, folder }: Project): boolean =>
    !language.lockfiles.some((name) => folder.has(name)) &&
    found.some(
      (other) =>
        other.language === language && other.installs && folder.lineage.some(({ path }) => path === other.folder.path),
    );
  return projects.filter((project) => project.installs && !isInstalledAbove(project));
}

export function copiedBy({ root, scope }: Placement): KeepCopied {
  const judge = judgeBy(scope);
  return async (paths) => {
    const admitted = paths.filter((path) => judge(toGitPath(path)) === "admitted");
    if (admitted.length === 0) return [];
    // After `./`, a name that starts with a colon is no pathspec.
    const asked = (path: string): string => toGitPath(`./${path}`);
    const input = joinRecords(admitted.map(asked));
    const { stdout } = await new Git(root).attempt(["check-ignore", "--stdin", "-z"], { input });
    const ignoredByGit = new Set(splitRecords(stdout));
    return admitted.filter((path) => !ignoredByGit.has(asked(path)));
  };
}
