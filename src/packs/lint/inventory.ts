// Reads a config folder once, into everything that the rules look at.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { hasErrorCode, messageOf, PatchlabError } from "../../support/errors.ts";
import { type ItemId, itemAt, type Kind } from "../items.ts";
import { REGISTRY } from "../registry.ts";
import { CONFIG_NAMES, PROJECT_FOLDER, type Target } from "../target.ts";
import { error, type Finding, startOf } from "./finding.ts";
import { entriesOf, Mapping, partOf, type ReportFinding, readJson, readMarkdown, type SourceFile } from "./source.ts";

export interface Item extends ItemId {
  readonly file: string;
  /** Relative to the folder, for an item with a file of its own. */
  readonly path?: string;
  /** Missing when the file cannot be parsed. */
  readonly source: SourceFile | undefined;
}

export interface Inventory extends Target {
  /** The files in the folders that concern us, relative to the folder. */
  readonly paths: readonly string[];
  /** The config files that OpenCode reads, the one that has precedence last. */
  readonly configs: readonly SourceFile[];
  readonly items: readonly Item[];
  readonly registry: SourceFile | undefined;
  /** Why files could not be read. */
  readonly findings: readonly Finding[];
}

const MAX_FILES = 20_000;
const WALKED = /^((sub-?)?agents?|commands?|skills?|plugins?|context|modes?)$/i;
const SKIPPED = new Set(["node_modules", ".git", ".venv", "__pycache__"]);
export const SUBAGENT_FOLDER = /^sub-?agents?\//;

/** The keys of a config file that define items. `agents` and `commands` are OpenCode 2's. */
const CONFIG_SECTIONS: Readonly<Record<string, Kind>> = {
  agent: "agent",
  agents: "agent",
  mode: "agent",
  command: "command",
  commands: "command",
};

export function takeInventory(target: Target): Inventory {
  const { folder } = target;
  const findings: Finding[] = [];
  const report: ReportFinding = (finding) => findings.push(finding);
  const paths = listFiles(folder, report, (name) => WALKED.test(name));
  const configs = configPathsOf(target).flatMap((file) => readJson(file, report) ?? []);
  const inFiles = paths.flatMap((path): Item[] => {
    // Misplaced subagents are checked too, so that one run shows all that is wrong with them.
    const id = itemAt(path.replace(SUBAGENT_FOLDER, "agent/").replace(/^modes?\//, "agent/"));
    const file = join(folder, path);
    return id ? [{ ...id, file, path, source: readMarkdown(file, report) }] : [];
  });
  const registry = existsSync(join(folder, REGISTRY)) ? readJson(join(folder, REGISTRY), report) : undefined;
  return { ...target, paths, configs, items: [...inFiles, ...configs.flatMap(itemsInConfig)], registry, findings };
}

export function configPathsOf({ scope, folder }: Target): string[] {
  const inside = (parent: string): string[] => CONFIG_NAMES.map((name) => join(parent, name));
  const project = basename(folder) === PROJECT_FOLDER ? inside(dirname(folder)) : [];
  return [...(scope === "global" ? [join(folder, "config.json")] : project), ...inside(folder)].filter(existsSync);
}

/** OpenCode 1 goes by the frontmatter's name, and OpenCode 2 by the path. */
export function namesOf({ name, source }: Item): string[] {
  const declared = source?.fields.name;
  return typeof declared === "string" && declared !== name ? [name, declared] : [name];
}

/** Follows links, as OpenCode does. */
export function listFiles(
  top: string,
  report: ReportFinding,
  includes: (name: string) => boolean = () => true,
): string[] {
  const paths: string[] = [];
  let seen = 0;
  const visit = (path: string, above: readonly string[]): void => {
    if (++seen > MAX_FILES) throw new PatchlabError(`${top} holds over ${MAX_FILES} files, which is too many to check`);
    const file = join(top, path);
    try {
      if (!statSync(file, { throwIfNoEntry: false })?.isDirectory()) return void (path && paths.push(path));
      const real = realpathSync(file);
      if (above.includes(real)) return;
      const names = readdirSync(file).filter((name) => !SKIPPED.has(name) && (path !== "" || includes(name)));
      for (const name of names.sort()) visit(join(path, name), [...above, real]);
    } catch (failure) {
      if (!hasErrorCode(failure, "EACCES", "ELOOP", "ENOTDIR")) throw failure;
      report(error("unreadable", startOf(file), messageOf(failure), "Repair the link or the permissions"));
    }
  };
  visit("", []);
  return paths;
}

function itemsInConfig(config: SourceFile): Item[] {
  return Object.entries(CONFIG_SECTIONS).flatMap(([section, kind]) =>
    entriesOf(config.fields[section]).map(([name, fields]) => {
      const source = partOf(config, [section, name], v.is(Mapping, fields) ? fields : {});
      return { kind, name, file: config.file, source };
    }),
  );
}
