// Everything that a folder may refer to: its own items, and those that OpenCode loads beside them.
import { basename, dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { nearest } from "../../support/nearest.ts";
import { homeFolder } from "../../support/paths.ts";
import type { Environment } from "../../support/process.ts";
import { contextId } from "../items.ts";
import { foldersUpToRepository, globalTarget, PROJECT_FOLDER } from "../target.ts";
import { error, type Finding, type Place, warning } from "./finding.ts";
import { type Inventory, type Item, listFiles, namesOf, takeInventory } from "./inventory.ts";

export type Referent = "agent" | "skill" | "context";

export interface Surroundings {
  readonly home: string;
  /** Missing when the folder is itself the global one. */
  readonly global: Inventory | undefined;
  /** The folder's own first. */
  readonly items: readonly Item[];
  /** Nothing when the name exists. */
  checkReference(kind: Referent, name: string, place: Place): Finding[];
}

const BUILT_IN_AGENTS = ["build", "plan", "general", "explore", "title", "summary", "compaction"];
const SHARED_SKILL_FOLDERS = [".claude/skills", ".agents/skills"];
const Paths = v.array(v.string());
/** OpenCode 2 takes the list itself. */
const SkillsSetting = v.fallback(v.union([Paths, v.object({ paths: Paths })]), []);

export function readSurroundings(own: Inventory, env?: Environment): Surroundings {
  const home = homeFolder(env);
  const isProject = own.scope === "project";
  const global = isProject ? takeInventory(globalTarget(env)) : undefined;
  const projects = isProject ? foldersUpToRepository(dirname(own.folder)) : [];
  const above = projects
    .slice(1)
    .map((folder) => takeInventory({ scope: "project", folder: join(folder, PROJECT_FOLDER) }));
  const inventories = [own, ...above, ...(global ? [global] : [])];
  const items = inventories.flatMap((inventory) => inventory.items);
  const configs = inventories.flatMap((inventory) => inventory.configs);

  const skillFolders = [
    ...[home, ...projects].flatMap((parent) => SHARED_SKILL_FOLDERS.map((folder) => join(parent, folder))),
    ...configs
      .flatMap(({ fields }) => [v.parse(SkillsSetting, fields.skills)])
      .flatMap((setting) => ("paths" in setting ? setting.paths : setting))
      .map((path) => resolvePath(path, dirname(own.folder), home)),
  ];
  const named = (kind: Referent): string[] => items.filter((item) => item.kind === kind).flatMap(namesOf);
  const known = {
    agent: new Set([...BUILT_IN_AGENTS, ...named("agent")]),
    skill: new Set([...named("skill"), ...skillFolders.flatMap(skillsIn)]),
    context: new Set(inventories.flatMap(({ paths }) => paths.flatMap((path) => contextId(path) ?? []))),
  };
  // Third-party plugins can add agents and skills that no file shows.
  const hasPlugins = configs.some(({ fields }) => [fields.plugin ?? [], fields.plugins ?? []].flat().length > 0);

  const checkReference = (kind: Referent, name: string, place: Place): Finding[] => {
    if (known[kind].has(name)) return [];
    const candidate = nearest(name, [...known[kind]]);
    const fix = `Add it, or correct the name${candidate ? `; the nearest is ${candidate}` : ""}`;
    const message = `There is no ${kind} named ${name}`;
    if (hasPlugins && kind !== "context")
      return [warning(`dangling-${kind}`, place, `${message}, unless a plugin adds it`, fix)];
    return [error(`dangling-${kind}`, place, message, fix)];
  };
  return { home, global, items, checkReference };
}

export function resolvePath(path: string, base: string, home: string): string {
  return path.startsWith("~/") ? join(home, path.slice(2)) : resolve(base, path);
}

function skillsIn(folder: string): string[] {
  const files = listFiles(folder, () => {}).filter((path) => basename(path) === "SKILL.md");
  return files.map((path) => basename(dirname(join(folder, path))));
}
