// Where each source goes in the container.
import { basename, join, posix } from "node:path";
import { UsageError } from "../../support/errors.ts";
import type { Source } from "../../workspace/repository.ts";
import type { Scope } from "../../workspace/scope.ts";
import type { ContainerPlan, Placement } from "../state/plan.ts";

export interface MountedSource extends Pick<Source, "root" | "gitFolder" | "folder"> {
  readonly mount?: string;
  /** From its repository's configuration. */
  readonly notSecret?: readonly string[];
}

export interface Layout extends Pick<ContainerPlan, "workingFolder" | "links"> {
  readonly placements: readonly Placement[];
}

/**
 * One repository is the workspace itself, with its folders at their own paths.
 * With several, or with mount names, each is a folder of the workspace, and a subfolder's name is a link to it.
 */
export function layOut(
  sources: readonly MountedSource[],
  filter: Omit<Scope, "sources">,
  workspace: string,
  workdir?: Pick<Source, "root" | "folder">,
): Layout {
  const groups = [...Map.groupBy(sources, ({ root }) => root)];
  const isFlat = groups.length === 1 && sources.every(({ mount }) => mount === undefined);
  const owners = new Map<string, string>();
  const claim = (name: string, hostPath: string): string => {
    if (!/^(?!\.\.?$|\.git$)[^/\0\n]+$/.test(name))
      throw new UsageError(`"${name}" cannot be a mount name`, "Use one folder name");
    const owner = owners.get(name) ?? hostPath;
    if (owner !== hostPath)
      throw new UsageError(`${owner} and ${hostPath} would both be ${name}`, "Give each its own --mount NAME");
    owners.set(name, hostPath);
    return posix.join(workspace, name);
  };

  const links: [path: string, target: string][] = [];
  const placements = groups.map(([root, parts]): Placement => {
    const whole = parts.find(({ folder }) => folder === "");
    const containerPath = isFlat ? workspace : claim(whole?.mount ?? basename(root), root);
    for (const { folder, mount } of isFlat ? [] : parts.filter((part) => part !== whole)) {
      links.push([claim(mount ?? basename(folder || root), join(root, folder)), posix.join(containerPath, folder)]);
    }
    const scope = {
      ...filter,
      sources: [...new Set(parts.map(({ folder }) => folder))],
      notSecret: unlessEmpty(parts[0]?.notSecret),
      includedSecrets: unlessEmpty(filter.includedSecrets),
      protected: unlessEmpty(filter.protected),
    };
    return { root, gitFolder: parts[0]?.gitFolder ?? "", containerPath, scope };
  });

  const twin = placements.find(
    (one, index) => placements.findIndex(({ gitFolder }) => gitFolder === one.gitFolder) < index,
  );
  if (twin)
    throw new UsageError(`${twin.root} is a second worktree of one repository, which has only one branch to give`);
  const folder = isFlat && sources.length === 1 ? (sources[0]?.folder ?? "") : "";
  const start = placements.find(({ root }) => root === workdir?.root)?.containerPath ?? workspace;
  return {
    placements,
    links: links.filter(([path, target]) => path !== target),
    workingFolder: posix.join(start, workdir?.folder ?? folder),
  };
}

/** A scope is part of the cache's key, which must stay the same for those who use no such list. */
function unlessEmpty(globs: readonly string[] = []): readonly string[] | undefined {
  return globs.length > 0 ? globs : undefined;
}
