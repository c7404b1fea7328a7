// Which folders of a source hold a project, and in which language.

import { posix } from "node:path";
import { nameList } from "../support/text.ts";
import { Folder, type ProjectTree } from "./folder.ts";
import type { Language } from "./language.ts";
import { LANGUAGES } from "./languages/all.ts";
import { scanFolders } from "./scan.ts";
import { managerPins } from "./toolchain.ts";
import { managedTools } from "./version-managers.ts";

export interface Project {
  readonly language: Language;
  readonly folder: Folder;
  /** The file that shows the language. */
  readonly marker: string;
  /** False where only a pin shows it, or a manifest that the sandbox does not get. */
  readonly installs: boolean;
}

export interface SourceProjects {
  readonly folder: Folder;
  readonly projects: readonly Project[];
  /** Of languages that patchlab has no toolchain for. */
  readonly otherManifests: readonly { readonly folder: Folder; readonly name: string }[];
}

/** Of some paths from the root, those that the sandbox gets. */
export type KeepCopied = (paths: readonly string[]) => Promise<readonly string[]>;

const MOST_PROJECTS = 20;
const MARKERS = new Set(LANGUAGES.flatMap(({ markers }) => markers));
const KNOWN_TOOLS = new Set(LANGUAGES.flatMap(({ toolNames, managerNames }) => [...toolNames, ...managerNames]));
const OTHER_MANIFEST =
  /^(mix\.exs|rebar\.config|Package\.swift|pubspec\.yaml|build\.(sbt|zig)|deno\.jsonc?|deps\.edn|project\.clj|stack\.yaml|environment\.ya?ml|pixi\.toml|.*\.(cabal|slnx?|[cf]sproj))$/;

/** `ignored` gets a line for all that is seen and not used, now or when the folders are read later. */
export async function findProjects(
  { root, source }: { readonly root: string; readonly source: string },
  keepCopied: KeepCopied,
  ignored: Set<string>,
): Promise<SourceProjects> {
  const listing = scanFolders(root, source);
  const isManifest = (name: string): boolean => MARKERS.has(name) || OTHER_MANIFEST.test(name);
  const marked = [...listing].filter(([, names]) => names.some(isManifest)).map(([path]) => path);
  const files = [...listing].flatMap(([path, names]) => {
    const relevant = marked.includes(path) ? names : names.filter((name) => isRequirements(path, name));
    return relevant.map((name) => posix.join(path, name));
  });
  const tree: ProjectTree = { root, copied: new Set(await keepCopied(files)), ignored };
  const folder = new Folder(tree, source);
  const folders = marked.map((path) => new Folder(tree, path));

  const others = folders.flatMap((one) => {
    const names = listing.get(one.path)?.filter((name) => OTHER_MANIFEST.test(name) && one.has(name)) ?? [];
    return names.map((name) => ({ folder: one, name }));
  });
  // A solution has dozens of projects, and one of each kind tells as much.
  const otherManifests = [...Map.groupBy(others, ({ name }) => posix.extname(name)).values()].flatMap((same) =>
    same.slice(0, 1),
  );
  for (const one of [...folder.lineage, ...folders]) noteOtherTools(one);

  const inside = limited(ownProjects(folders));
  const found = inside.length > 0 ? inside : projectsAbove(folder);
  return { folder, projects: [...found, ...pinnedOnly(folder, found)], otherManifests };
}

function isRequirements(folder: string, name: string): boolean {
  return name.endsWith(".txt") && /(^|\/)(requirements|tests?)$/.test(folder);
}

/** Without the members of a workspace, which its root installs. */
function ownProjects(folders: readonly Folder[]): Project[] {
  const projects: Project[] = [];
  for (const folder of folders) {
    const above = folder.lineage.map(({ path }) => path);
    for (const language of LANGUAGES) {
      const marker = language.markers.find((name) => folder.has(name));
      if (!marker) continue;
      const outer = projects.filter((other) => other.language === language && above.includes(other.folder.path));
      const isCovered = outer.some((other) => language.covers?.(other.folder, folder) ?? true);
      const isMember = isCovered && !language.lockfiles.some((name) => folder.has(name));
      if (!isMember) projects.push({ language, folder, marker, installs: true });
    }
  }
  return projects;
}

function limited(projects: readonly Project[]): Project[] {
  const rest = projects.slice(MOST_PROJECTS);
  rest[0]?.folder.ignore(
    rest[0].marker,
    `only ${MOST_PROJECTS} projects are set up, and there are ${projects.length} (--setup gives a command for all)`,
  );
  return projects.map((project, index) => ({ ...project, installs: index < MOST_PROJECTS }));
}

/** For a source such as `src/`, which has no manifest of its own. */
function projectsAbove(source: Folder): Project[] {
  const projectsIn = (folder: Folder): Project[] =>
    LANGUAGES.flatMap((language) => {
      const marker = language.markers.find((name) => folder.text(name) !== undefined);
      return marker ? [{ language, folder, marker, installs: false }] : [];
    });
  return source.lineage.map(projectsIn).find((projects) => projects.length > 0) ?? [];
}

function pinnedOnly(folder: Folder, found: readonly Project[]): Project[] {
  return LANGUAGES.filter((language) => !found.some((project) => project.language === language)).flatMap((language) => {
    const [pin] = managerPins(language, folder);
    return pin ? [{ language, folder, marker: pin.file, installs: false }] : [];
  });
}

function noteOtherTools(folder: Folder): void {
  const others = managedTools(folder).filter(({ name }) => !KNOWN_TOOLS.has(name));
  for (const [file, tools] of Map.groupBy(others, ({ file }) => file)) {
    const names = nameList(tools.map(({ name }) => name.slice(0, 60)));
    folder.ignore(file, `patchlab does not install ${names} (system_packages in .patchlab.json adds Debian's)`);
  }
}
