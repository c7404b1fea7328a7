// Profiles, and the outcome of a sync, as text and as JSON.

import { dirname, relative } from "node:path";
import type { Agent } from "../../opencode/agents.ts";
import type { ModelChoice } from "../../opencode/model-choice.ts";
import type { FileChange } from "../../opencode/owned-files.ts";
import { RECORD_FOLDER } from "../../opencode/owned-files-record.ts";
import { PHASES, type Role } from "../../profiles/names.ts";
import type { SyncOutcome } from "../../profiles/outcome.ts";
import type { Profile } from "../../profiles/profiles.ts";
import { diff } from "../../support/diff.ts";
import { formatTable, nameList, plural } from "../../support/text.ts";
import { log, print } from "./log.ts";

const SECRET_VALUE =
  /("[^"\n]*(?:key|token|secret|password|authorization)[^"\n]*"\s*:\s*")(?!\{(?:env|file):|(?:allow|ask|deny)")(?:[^"\\\n]|\\.)+/gi;

export function describeModel(role: Role, choice: ModelChoice | null | undefined): string {
  if (!choice) return role === "orchestrator" ? "(OpenCode's model)" : "(orchestrator's model)";
  return choice.variant ? `${choice.model} [${choice.variant}]` : choice.model;
}

/** A profile as one row of a table. */
export function summarise({ name, agents }: Profile): [name: string, orchestrator: string, phases: string] {
  const models = new Set(PHASES.map((phase) => describeModel(phase, agents[phase].model)));
  const phases = models.size === 1 ? [...models].join() : plural(models.size, "model");
  return [name, describeModel("orchestrator", agents.orchestrator.model), phases];
}

export function profileJson({ name, agents }: Profile): object {
  const json = ({ name: agent, model }: Agent): object => ({
    agent,
    model: model?.model ?? null,
    variant: model?.variant ?? null,
  });
  const phases = Object.fromEntries(PHASES.map((phase) => [`sdd-${phase}`, json(agents[phase])]));
  return { name, orchestrator: json(agents.orchestrator), phases };
}

export function printSyncOutcome(outcome: SyncOutcome, showDiff: boolean): void {
  const { folder, changes } = outcome;
  const heading = showDiff ? `Would change in ${folder}:` : `Changed in ${folder}:`;
  if (showDiff) for (const change of changes.filter((file) => isWorthADiff(folder, file))) print(unifiedDiff(change));
  log.info(changes.length === 0 ? `${folder} is up to date` : `${heading}\n${listChanges(outcome)}`);
  printWarnings(outcome);
}

export function printWarnings({ kept, backups, warnings }: SyncOutcome): void {
  for (const warning of warnings) log.warn(warning);
  for (const { path, savedAs } of backups) log.info(`Saved your ${path} as ${savedAs}`);
  if (kept.length === 0) return;
  log.warn(`Kept ${plural(kept.length, "file")} that you or another tool wrote: ${nameList(kept, kept.length)}`);
  log.info("  To take patchlab's versions, after a backup: patchlab sync --force");
}

/** One line for a file, or for a folder in which the same happens to many. */
export function listChanges({ folder, changes }: SyncOutcome): string {
  const rows = changes.map(({ path, before, after }) => ({
    name: relative(folder, path),
    verb: before === undefined ? "create" : after === undefined ? "remove" : "update",
  }));
  const groups = Map.groupBy(rows, ({ name, verb }) => `${verb} ${dirname(name)}`);
  const cells = [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first || group.length < 4) return group.map(({ verb, name }) => ["", verb, name]);
    return [["", first.verb, `${dirname(first.name)}/ (${group.length} files)`]];
  });
  const shown = cells.filter(([, , name]) => !name?.startsWith(RECORD_FOLDER));
  return formatTable(shown.length > 0 ? shown : cells);
}

/** The full text of twenty new prompts and commands would bury the change to the config. */
function isWorthADiff(folder: string, { path, before, after }: FileChange): boolean {
  return dirname(path) === folder || (path.endsWith(".md") && before !== undefined && after !== undefined);
}

function unifiedDiff({ path, before, after }: FileChange): string {
  const oldFileName = before === undefined ? "/dev/null" : path;
  const newFileName = after === undefined ? "/dev/null" : path;
  return diff.createPatch(before ?? "", after ?? "", { oldFileName, newFileName }).replace(SECRET_VALUE, "$1***");
}
