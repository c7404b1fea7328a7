import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import type { Environment } from "../../support/process.ts";
import { globalTarget, PROJECT_FOLDER, projectTarget, type Target } from "../target.ts";
import { configPathsOf, takeInventory } from "./inventory.ts";

/** The project's folder when it has any OpenCode files, and otherwise the global one. */
export function defaultLintTarget(cwd: string, env?: Environment): Target {
  const global = globalTarget(env);
  const target = [projectTarget(cwd), global].find(hasFiles);
  if (target) return target;
  throw new PatchlabError(`Found no ${PROJECT_FOLDER} folder here, and no ${global.folder}`, {
    hints: ["Name the folder to check: patchlab lint DIR"],
  });
}

/** `path` is a config folder, or a project that has one. */
export function lintTargetAt(path: string, env?: Environment): Target {
  const folder = resolve(path);
  const hints = [`Name a project, its ${PROJECT_FOLDER} folder, or a copy of one`];
  if (!existsSync(folder)) throw new PatchlabError(`${folder} does not exist`, { hints });
  if (!statSync(folder).isDirectory()) throw new PatchlabError(`${folder} is not a folder`, { hints });
  if (basename(folder) === PROJECT_FOLDER) return { scope: "project", folder };

  const global = globalTarget(env);
  if (existsSync(global.folder) && realpathSync(global.folder) === realpathSync(folder)) return global;
  const project: Target = { scope: "project", folder: join(folder, PROJECT_FOLDER) };
  if (existsSync(project.folder)) return project;
  // A global folder kept among dotfiles, or a pack that is not installed anywhere.
  const copy: Target = { scope: basename(folder) === "opencode" ? "global" : "project", folder };
  if (takeInventory(copy).items.some((item) => item.path !== undefined)) return copy;
  if (hasFiles(project)) return project;
  throw new PatchlabError(`${folder} holds no OpenCode config, agents or skills`, { hints });
}

function hasFiles(target: Target): boolean {
  return existsSync(target.folder) || configPathsOf(target).length > 0;
}
