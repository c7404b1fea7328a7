// Converts a pack with `subagents/`, `type:` and `config.json` into one that OpenCode loads.

import { existsSync, lstatSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { EditOptions } from "../../opencode/config-file.ts";
import { lockConfig, readConfigFile } from "../../opencode/config-file.ts";
import { editConfig } from "../../opencode/config-text.ts";
import { applyPlan, type Backup, type FileChange, type PlannedFile } from "../../opencode/owned-files.ts";
import { editFrontmatter } from "../frontmatter.ts";
import { configPathIn, type Target } from "../target.ts";
import { type Inventory, type Item, SUBAGENT_FOLDER, takeInventory } from "./inventory.ts";
import { entriesOf, readJson, type SourceFile } from "./source.ts";

export interface FixOutcome {
  readonly changes: readonly FileChange[];
  readonly backups: readonly Backup[];
  readonly refusals: readonly Unconvertible[];
}

/** A file that needs converting, and that only its owner can convert safely. */
export interface Unconvertible {
  readonly path: string;
  readonly reason: string;
}

export async function fixLayout(target: Target, options: EditOptions = {}): Promise<FixOutcome> {
  const { dryRun, env } = options;
  using _held = await lockConfig(options);
  const inventory = takeInventory(target);
  const steps = [
    ...inventory.items.flatMap((item) => convertAgent(item, inventory)),
    ...(await moveDefaultAgent(inventory)),
  ];
  const changes = steps.filter((step) => "after" in step);
  const refusals = steps.filter((step) => "reason" in step);
  if (dryRun) return { changes, backups: [], refusals };
  // Every file here is the user's, and `edited` is what gets a file backed up.
  const files = changes
    .filter(({ before }) => before !== undefined)
    .map(
      ({ path }): PlannedFile => ({ name: relative(target.folder, path), path, status: "edited", action: "update" }),
    );
  const backups = await applyPlan({ owner: "lint-fix", folder: target.folder, files, changes }, env);
  return { changes, backups, refusals };
}

function convertAgent(item: Item, { folder, items }: Inventory): (FileChange | Unconvertible)[] {
  const { kind, name, path, file, source } = item;
  if (kind !== "agent" || path === undefined) return [];
  const isMisplaced = SUBAGENT_FOLDER.test(path);
  if (!isMisplaced && source?.fields.type === undefined) return [];
  const refuse = (reason: string): Unconvertible[] => [{ path: file, reason }];
  if (!source) return refuse("it cannot be parsed");
  if (isLinked(folder, path)) return refuse("it is behind a symbolic link");
  const before = source.text;
  const after = isMisplaced ? asSubagent(source) : editFrontmatter(before, ["type"], []);
  if (after === undefined) return refuse("its frontmatter does not have one key a line");
  if (!isMisplaced) return [{ path: file, before, after }];

  const home = ["agent", "agents"].find((spelling) => existsSync(join(folder, spelling))) ?? "agent";
  const destination = `${home}/${name}.md`;
  if (isLinked(folder, destination)) return refuse(`${destination} is behind a symbolic link`);
  const removal = { path: file, before, after: undefined };
  const twin = items.find((other) => other !== item && other.kind === kind && other.name === name && other.path);
  if (!twin) return [{ path: join(folder, destination), before: undefined, after }, removal];
  // An identical file at the destination is what an interrupted run leaves behind.
  return twin.path === destination && twin.source?.text === after
    ? [removal]
    : refuse(`${twin.path} has the same name`);
}

function asSubagent({ text, fields }: SourceFile): string | undefined {
  const needsMode = fields.mode !== "subagent";
  const lines = [...(needsMode ? ["mode: subagent"] : []), ...("permission" in fields ? [] : denials(fields.tools))];
  return editFrontmatter(text, needsMode ? ["type", "mode"] : ["type"], lines);
}

/** These packs list the tools that an agent may use, but OpenCode leaves every unlisted tool on. */
function denials(tools: unknown): string[] {
  const listed = entriesOf(tools);
  if (listed.length === 0 || listed.some(([, isOn]) => isOn !== true)) return [];
  const lacks = (...names: string[]): boolean => listed.every(([tool]) => !names.includes(tool));
  const denied = [lacks("edit", "write", "patch") && "edit", lacks("bash") && "bash"].filter(Boolean);
  return denied.length === 0 ? [] : ["permission:", ...denied.map((tool) => `  ${tool}: deny`)];
}

async function moveDefaultAgent({ folder, configs }: Inventory): Promise<FileChange[]> {
  const old = readJson(join(folder, "config.json"), () => {});
  const agent = old?.fields.agent;
  if (!old || typeof agent !== "string") return [];
  const isSpent = Object.keys(old.fields).every((key) => key === "agent" || key === "$schema");
  const rest = editConfig({ path: old.file, text: old.text }, [{ path: ["agent"], value: undefined }]);
  const removal = { path: old.file, before: old.text, after: isSpent ? undefined : rest };
  if (configs.some(({ fields }) => "default_agent" in fields)) return [removal];

  const file = await readConfigFile(configPathIn(folder));
  const after = editConfig(file, [{ path: ["default_agent"], value: agent }]);
  return [{ path: file.path, before: file.exists ? file.text : undefined, after }, removal];
}

/** A link may lead to files that belong to something else, or give one file two names. */
function isLinked(folder: string, path: string): boolean {
  if (path === ".") return false;
  const stats = lstatSync(join(folder, path), { throwIfNoEntry: false });
  return stats?.isSymbolicLink() || isLinked(folder, dirname(path));
}
